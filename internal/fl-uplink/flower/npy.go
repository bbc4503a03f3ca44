package flower

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/boldbox/boldbox/internal/npy"
)

// DecodeVector reads a NumPy file of one dimension, which is how Flower holds
// an array. Some strategies widen float32 to float64, so it takes both.
func DecodeVector(file []byte) ([]float32, error) {
	src := bufio.NewReader(bytes.NewReader(file))
	header, err := npy.ReadHeader(src)
	if err != nil || !header.Float || header.Size < 4 || len(header.Shape) != 1 {
		return nil, errors.New("the weights have the wrong shape: they are not one row of floats in NumPy's format")
	}
	wide, err := header.Append(nil, src, header.Shape[0])
	if _, end := src.ReadByte(); err != nil || !errors.Is(end, io.EOF) {
		return nil, errors.New("the weights are not as many as their header says")
	}
	values := make([]float32, len(wide))
	for i, value := range wide {
		values[i] = float32(value)
	}
	return values, nil
}
