// Package protobuf writes and reads protocol buffers by field number, without
// generated code. Build a [Message], or call [Parse].
package protobuf

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errWire = errors.New("a protocol buffer is malformed")

// A Message is a protocol buffer being written. Each method appends fields to it.
type Message []byte

// Uint appends a varint.
func (m Message) Uint(field protowire.Number, value uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// Int appends an int32, an int64 or an enum.
func (m Message) Int(field protowire.Number, value int) Message { return m.Uint(field, uint64(value)) }

// Double appends a double.
func (m Message) Double(field protowire.Number, value float64) Message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), math.Float64bits(value))
}

// Bytes appends each value, which is bytes or an embedded message.
func (m Message) Bytes(field protowire.Number, values ...Message) Message {
	for _, value := range values {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
	}
	return m
}

// Text appends each string.
func (m Message) Text(field protowire.Number, values ...string) Message {
	for _, value := range values {
		m = m.Bytes(field, Message(value))
	}
	return m
}

// Fields is a protocol buffer that has been read. A missing field reads as zero.
type Fields struct {
	Numbers map[protowire.Number]uint64
	Strings map[protowire.Number][][]byte
}

const maxFields = 4096

// Parse reads one message, and leaves those embedded in it as bytes.
func Parse(data []byte) (Fields, error) {
	f := Fields{map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}}
	for count := 0; len(data) > 0; count++ {
		field, kind, n := protowire.ConsumeTag(data)
		if n < 0 || count == maxFields {
			return Fields{}, errWire
		}
		switch data = data[n:]; kind {
		case protowire.VarintType:
			f.Numbers[field], n = protowire.ConsumeVarint(data)
		case protowire.Fixed64Type:
			f.Numbers[field], n = protowire.ConsumeFixed64(data)
		case protowire.BytesType:
			var value []byte
			value, n = protowire.ConsumeBytes(data)
			f.Strings[field] = append(f.Strings[field], value)
		default:
			n = protowire.ConsumeFieldValue(field, kind, data)
		}
		if n < 0 {
			return Fields{}, errWire
		}
		data = data[n:]
	}
	return f, nil
}

// Double returns a double.
func (f Fields) Double(field protowire.Number) float64 { return math.Float64frombits(f.Numbers[field]) }

// Bytes returns a field's last value.
func (f Fields) Bytes(field protowire.Number) []byte {
	if values := f.Strings[field]; len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}
