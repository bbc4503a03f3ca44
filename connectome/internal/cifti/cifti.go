// Package cifti reads parcellated CIFTI-2 files: a .ptseries.nii or a .pconn.nii.
// Call [Read].
package cifti

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// An Axis is a list of parcels, or else time.
type Axis struct {
	Length  int
	Parcels []string
	Seconds float64 // between time points, or zero if the file does not say
}

// A File is a table, stored a row after a row.
type File struct {
	Rows, Columns Axis
	Values        []float64
}

// indexMap is the standard's MatrixIndicesMap.
type indexMap struct {
	Dimensions string  `xml:"AppliesToMatrixDimension,attr"`
	Type       string  `xml:"IndicesMapToDataType,attr"`
	Step       float64 `xml:"SeriesStep,attr"`
	Exponent   int     `xml:"SeriesExponent,attr"`
	Unit       string  `xml:"SeriesUnit,attr"`
	Parcels    []struct {
		Name string `xml:"Name,attr"`
	} `xml:"Parcel"`
}

// maxElements bounds the XML's memory. It leaves room for 4,096 parcels on two axes, with their vertices.
const maxElements = 1 << 17

var errDense = errors.New("a dense CIFTI file, with a value for each vertex: give its .ptseries.nii, as from wb_command -cifti-parcellate, or a volume in MNI space")

// Read reads an unpacked file of at most maxValues numbers into buffer.
func Read(src *bufio.Reader, buffer []float64, maxValues int) (*File, error) {
	matrix, err := nifti.NewMatrix(src)
	if err != nil {
		return nil, err
	}
	maps, err := readMaps(matrix.XML)
	if err != nil {
		return nil, err
	}
	switch size := matrix.Size; {
	case slices.ContainsFunc(maps, func(m indexMap) bool { return m.Type == "CIFTI_INDEX_TYPE_BRAIN_MODELS" }):
		return nil, errDense
	case len(size) != 2:
		return nil, errors.New("a CIFTI file of three dimensions: give one .ptseries.nii or .pconn.nii for each run")
	case size[0] < 1 || size[1] < 1 || size[0] > int64(maxValues)/size[1]:
		return nil, fmt.Errorf("the CIFTI file's size %v is not within the limit of %d values", size, maxValues)
	}
	var f File
	for dimension, axis := range []*Axis{&f.Columns, &f.Rows} {
		axis.Length = int(matrix.Size[dimension])
		if err := axis.describe(maps, dimension); err != nil {
			return nil, err
		}
	}
	if f.Rows.Parcels == nil && f.Columns.Parcels == nil {
		return nil, errors.New("the CIFTI file has no parcels")
	}
	f.Values, err = matrix.Values(buffer, f.Rows.Length*f.Columns.Length)
	return &f, err
}

func readMaps(text io.Reader) ([]indexMap, error) {
	var root struct {
		Version string     `xml:"Version,attr"`
		Maps    []indexMap `xml:"Matrix>MatrixIndicesMap"`
	}
	if err := xml.NewTokenDecoder(&countedTokens{Decoder: xml.NewDecoder(text)}).Decode(&root); err != nil {
		return nil, fmt.Errorf("the CIFTI file's XML is cut short or damaged (%.100s)", err.Error())
	}
	if !strings.HasPrefix(root.Version, "2") { // version 1 has its dimensions the other way round
		return nil, errors.New("not a CIFTI-2 file: convert it with wb_command -file-convert -cifti-version-convert")
	}
	return root.Maps, nil
}

type countedTokens struct {
	*xml.Decoder
	elements int
}

func (c *countedTokens) Token() (xml.Token, error) {
	token, err := c.RawToken()
	if _, opens := token.(xml.StartElement); opens {
		if c.elements++; c.elements > maxElements {
			return nil, fmt.Errorf("more elements than the limit of %d", maxElements)
		}
	}
	return token, err
}

func (a *Axis) describe(maps []indexMap, dimension int) error {
	at := slices.IndexFunc(maps, func(m indexMap) bool {
		return slices.Contains(strings.Split(strings.ReplaceAll(m.Dimensions, " ", ""), ","), fmt.Sprint(dimension))
	})
	if at < 0 {
		return fmt.Errorf("the CIFTI file's XML does not describe dimension %d", dimension)
	}
	switch m := maps[at]; {
	case m.Type == "CIFTI_INDEX_TYPE_PARCELS":
		if len(m.Parcels) != a.Length {
			return fmt.Errorf("the CIFTI file names %d parcels, but holds %d", len(m.Parcels), a.Length)
		}
		for _, parcel := range m.Parcels {
			a.Parcels = append(a.Parcels, parcel.Name)
		}
	case m.Type == "CIFTI_INDEX_TYPE_SERIES" && m.Unit == "SECOND":
		if seconds := m.Step * math.Pow10(m.Exponent); seconds > 0 && !math.IsInf(seconds, 0) {
			a.Seconds = seconds
		}
	default:
		return errors.New("a CIFTI file of maps, not of time series or correlations: give the .ptseries.nii or .pconn.nii")
	}
	return nil
}
