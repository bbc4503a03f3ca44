package nifti

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// IsCIFTI says whether the start of an unpacked file is a CIFTI file's header.
func IsCIFTI(start []byte) bool {
	h, _, err := readFields(bytes.NewReader(start))
	return err == nil && h.isCIFTI()
}

// A Matrix is the NIfTI container of a CIFTI file.
type Matrix struct {
	// Size has the length of each of CIFTI's dimensions, the fastest first.
	Size []int64
	// XML says what the dimensions are. It is valid until Values is called.
	XML io.Reader

	extensions *io.LimitedReader
	image      Reader
}

// NewMatrix reads an unpacked CIFTI file as far as its XML.
func NewMatrix(src *bufio.Reader) (*Matrix, error) {
	const extensionFlag, extensionHead, codeCIFTI = 4, 8, 32
	h, order, err := readFields(src)
	if err != nil {
		return nil, err
	}
	if h.Dim[0] < 6 || h.Dim[0] > 7 || h.Offset < 0 || h.Offset > maxOffset || formats[h.Datatype].Size == 0 || !finite(h.Intercept) {
		return nil, errors.New("the CIFTI file's header is damaged")
	}
	m := &Matrix{
		Size:       h.Dim[5 : h.Dim[0]+1],
		extensions: &io.LimitedReader{R: src, N: h.Offset - int64(h.Length)},
		image:      Reader{Header: Header{Volumes: 1}, src: src, format: formats[h.Datatype], slope: 1},
	}
	m.image.format.BigEndian = order == binary.BigEndian
	if h.Slope != 0 && finite(h.Slope) {
		m.image.slope, m.image.intercept = h.Slope, h.Intercept
	}
	for skip := int64(extensionFlag); m.extensions.N >= skip+extensionHead; {
		var extension struct{ Bytes, Code uint32 }
		if _, err := io.CopyN(io.Discard, m.extensions, skip); err != nil {
			return nil, cutShort("the header", err)
		}
		if err := binary.Read(m.extensions, order, &extension); err != nil {
			return nil, cutShort("the header", err)
		}
		if skip = max(int64(extension.Bytes)-extensionHead, 0); extension.Code == codeCIFTI {
			m.XML = io.LimitReader(m.extensions, skip)
			return m, nil
		}
	}
	return nil, fmt.Errorf("the CIFTI file has no XML within its first %d bytes", h.Offset)
}

// Values appends the first n numbers to dst[:0], scaled.
func (m *Matrix) Values(dst []float64, n int) ([]float64, error) {
	if _, err := io.Copy(io.Discard, m.extensions); err != nil {
		return dst, cutShort("the header", err)
	}
	dst, err := m.image.format.Append(dst[:0], m.image.src, n)
	return m.image.scaled(dst), m.image.endVolume(err)
}
