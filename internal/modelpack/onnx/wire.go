package onnx

import (
	"encoding/binary"

	"github.com/boldbox/boldbox/internal/protobuf"
)

// The field numbers in this file are those of onnx.proto.
type message = protobuf.Message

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
		m = m.Int(dims, size)
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for types without a fixed size
	return m.Int(dataType, typeOf[T]()).Text(tensorName, name).Bytes(rawData, raw)
}

// The fields and kinds of AttributeProto.
const (
	attributeName, attributeInt, attributeInts, attributeKind = 1, 3, 8, 20
	kindInt, kindInts                                         = 2, 7
)

func intAttribute(name string, value int) message {
	return message{}.Text(attributeName, name).Int(attributeKind, kindInt).Int(attributeInt, value)
}

func intsAttribute(name string, values ...int) message {
	m := message{}.Text(attributeName, name).Int(attributeKind, kindInts)
	for _, value := range values {
		m = m.Int(attributeInts, value)
	}
	return m
}

func nodeProto(operator string, inputs []string, output string, attributes []message) message {
	const input, outputs, name, opType, attribute = 1, 2, 3, 4, 5
	return message{}.Text(input, inputs...).Text(outputs, output).Text(name, output).Text(opType, operator).Bytes(attribute, attributes...)
}

// valueInfoProto describes a tensor whose first dimension is the batch.
func valueInfoProto(name, doc string, elementType int, shape ...int) message {
	const dimValue, dimParam, dim, elemType, tensorShape, tensorType, valueName, valueType, docString = 1, 2, 1, 1, 2, 1, 1, 2, 3
	dims := message{}.Bytes(dim, message{}.Text(dimParam, "batch"))
	for _, size := range shape {
		dims = dims.Bytes(dim, message{}.Int(dimValue, size))
	}
	tensor := message{}.Int(elemType, elementType).Bytes(tensorShape, dims)
	return message{}.Text(valueName, name).Bytes(valueType, message{}.Bytes(tensorType, tensor)).Text(docString, doc)
}

func graphProto(name string, g *graph, in message, out ...message) message {
	const node, graphName, initializer, input, output = 1, 2, 5, 11, 12
	return message{}.Bytes(node, g.nodes...).Text(graphName, name).Bytes(initializer, g.constants...).Bytes(input, in).Bytes(output, out...)
}

func modelProto(release, doc string, graph message, metadata [][2]string) message {
	const irVersion, producerName, producerVersion, docString, modelGraph, opsetImport, metadataProps = 1, 2, 3, 6, 7, 8, 14
	const opsetVersion, key, value = 2, 1, 2
	const ir = 7 // the oldest that has this opset
	m := message{}.Int(irVersion, ir).Text(producerName, "boldbox").Text(producerVersion, release).Text(docString, doc)
	m = m.Bytes(modelGraph, graph).Bytes(opsetImport, message{}.Int(opsetVersion, opset))
	for _, entry := range metadata {
		m = m.Bytes(metadataProps, message{}.Text(key, entry[0]).Text(value, entry[1]))
	}
	return m
}
