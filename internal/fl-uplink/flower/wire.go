package flower

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errWire = errors.New("a protocol buffer is malformed")

// A proto is a protocol buffer being written.
type proto []byte

func (p proto) uint(field protowire.Number, value uint64) proto {
	return protowire.AppendVarint(protowire.AppendTag(p, field, protowire.VarintType), value)
}

func (p proto) double(field protowire.Number, value float64) proto {
	return protowire.AppendFixed64(protowire.AppendTag(p, field, protowire.Fixed64Type), math.Float64bits(value))
}

func (p proto) bytes(field protowire.Number, value []byte) proto {
	return protowire.AppendBytes(protowire.AppendTag(p, field, protowire.BytesType), value)
}

func (p proto) text(field protowire.Number, value string) proto { return p.bytes(field, []byte(value)) }

// fields is a protocol buffer that has been read. A missing field reads as zero.
type fields struct {
	numbers map[protowire.Number]uint64
	strings map[protowire.Number][][]byte
}

const maxFields = 4096

func parse(data []byte) (fields, error) {
	f := fields{map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}}
	for count := 0; len(data) > 0; count++ {
		field, kind, n := protowire.ConsumeTag(data)
		if n < 0 || count == maxFields {
			return fields{}, errWire
		}
		switch data = data[n:]; kind {
		case protowire.VarintType:
			f.numbers[field], n = protowire.ConsumeVarint(data)
		case protowire.Fixed64Type:
			f.numbers[field], n = protowire.ConsumeFixed64(data)
		case protowire.BytesType:
			var value []byte
			value, n = protowire.ConsumeBytes(data)
			f.strings[field] = append(f.strings[field], value)
		default:
			n = protowire.ConsumeFieldValue(field, kind, data)
		}
		if n < 0 {
			return fields{}, errWire
		}
		data = data[n:]
	}
	return f, nil
}

func (f fields) double(field protowire.Number) float64 { return math.Float64frombits(f.numbers[field]) }

func (f fields) bytes(field protowire.Number) []byte {
	if values := f.strings[field]; len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}
