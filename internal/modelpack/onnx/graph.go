package onnx

import "fmt"

// A graph gathers nodes and constants. A value is known by its name.
type graph struct{ nodes, constants []message }

func (g *graph) op(operator string, inputs ...string) string { return g.opWith(operator, inputs) }

func (g *graph) opWith(operator string, inputs []string, attributes ...message) string {
	output := fmt.Sprint(operator, len(g.nodes))
	g.nodes = append(g.nodes, nodeProto(operator, inputs, output, attributes))
	return output
}

func (g *graph) cast(value string, elementType int) string {
	return g.opWith("Cast", []string{value}, intAttribute("to", elementType))
}

// sumRows turns [batch, n] into [batch].
func (g *graph) sumRows(value string) string {
	return g.opWith("ReduceSum", []string{value, vector(g, int64(1))}, intAttribute("keepdims", 0))
}

func (g *graph) output(name, value string) {
	g.nodes = append(g.nodes, nodeProto("Identity", []string{value}, name, nil))
}

func tensor[T element](g *graph, values []T, shape ...int) string {
	name := fmt.Sprint("constant", len(g.constants))
	g.constants = append(g.constants, tensorProto(name, values, shape))
	return name
}

func vector[T element](g *graph, values ...T) string { return tensor(g, values, len(values)) }

func scalar[T element](g *graph, value T) string { return tensor(g, []T{value}) }
