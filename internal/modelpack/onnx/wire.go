package onnx

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is encoded protocol-buffer fields. The numbers here are those of onnx.proto.
type message []byte

func (m message) int(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) bytes(field protowire.Number, values ...message) message {
	for _, value := range values {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
	}
	return m
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, value := range values {
		m = m.bytes(field, message(value))
	}
	return m
}

// The element types of TensorProto.
const (
	typeFloat  = 1
	typeUint8  = 2
	typeInt8   = 3
	typeInt32  = 6
	typeInt64  = 7
	typeDouble = 11
)

type element interface {
	float32 | uint8 | int8 | int32 | int64 | float64
}

func typeOf[T element]() int {
	types := map[any]int{float32(0): typeFloat, uint8(0): typeUint8, int8(0): typeInt8, int32(0): typeInt32, int64(0): typeInt64, float64(0): typeDouble}
	return types[T(0)]
}

func tensorProto[T element](name string, values []T, shape []int) (m message) {
	const dims, dataType, tensorName, rawData = 1, 2, 8, 9
	for _, size := range shape {
		m = m.int(dims, size)
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for types without a fixed size
	return m.int(dataType, typeOf[T]()).text(tensorName, name).bytes(rawData, raw)
}

// The fields and kinds of AttributeProto.
const (
	attributeName, attributeInt, attributeInts, attributeKind = 1, 3, 8, 20
	kindInt, kindInts                                         = 2, 7
)

func intAttribute(name string, value int) message {
	return message{}.text(attributeName, name).int(attributeKind, kindInt).int(attributeInt, value)
}

func intsAttribute(name string, values ...int) message {
	m := message{}.text(attributeName, name).int(attributeKind, kindInts)
	for _, value := range values {
		m = m.int(attributeInts, value)
	}
	return m
}

func nodeProto(operator string, inputs []string, output string, attributes []message) message {
	const input, outputs, name, opType, attribute = 1, 2, 3, 4, 5
	return message{}.text(input, inputs...).text(outputs, output).text(name, output).text(opType, operator).bytes(attribute, attributes...)
}

// valueInfoProto describes a tensor whose first dimension is the batch.
func valueInfoProto(name, doc string, elementType int, shape ...int) message {
	const dimValue, dimParam, dim, elemType, tensorShape, tensorType, valueName, valueType, docString = 1, 2, 1, 1, 2, 1, 1, 2, 3
	dims := message{}.bytes(dim, message{}.text(dimParam, "batch"))
	for _, size := range shape {
		dims = dims.bytes(dim, message{}.int(dimValue, size))
	}
	tensor := message{}.int(elemType, elementType).bytes(tensorShape, dims)
	return message{}.text(valueName, name).bytes(valueType, message{}.bytes(tensorType, tensor)).text(docString, doc)
}

func graphProto(name string, g *graph, in message, out ...message) message {
	const node, graphName, initializer, input, output = 1, 2, 5, 11, 12
	return message{}.bytes(node, g.nodes...).text(graphName, name).bytes(initializer, g.constants...).bytes(input, in).bytes(output, out...)
}

func modelProto(release, doc string, graph message, metadata [][2]string) message {
	const irVersion, producerName, producerVersion, docString, modelGraph, opsetImport, metadataProps = 1, 2, 3, 6, 7, 8, 14
	const opsetVersion, key, value = 2, 1, 2
	const ir = 7 // the oldest that has this opset
	m := message{}.int(irVersion, ir).text(producerName, "boldbox").text(producerVersion, release).text(docString, doc)
	m = m.bytes(modelGraph, graph).bytes(opsetImport, message{}.int(opsetVersion, opset))
	for _, entry := range metadata {
		m = m.bytes(metadataProps, message{}.text(key, entry[0]).text(value, entry[1]))
	}
	return m
}
