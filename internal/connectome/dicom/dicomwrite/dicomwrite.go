// Package dicomwrite saves a simulated run as a scanner would, for the demo and for tests. Call [Series.Files].
package dicomwrite

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// A Form is a way to divide a run into files.
type Form int

// The forms.
const (
	Mosaic   Form = iota // a volume a file, its slices side by side
	Slices               // a slice a file
	Enhanced             // a volume a file, with a frame for each slice
)

// A Series describes a run. Its slices are stacked along the third axis.
type Series struct {
	volume.Grid
	Form                 Form
	Implicit             bool
	Patient, Description string
	Number               int
	// RepetitionTime and SliceTimes are in seconds.
	RepetitionTime float64
	SliceTimes     []float64
	// Edit, if set, may change each file's elements.
	Edit func(file int, set DataSet)
}

// A DataSet maps tags to elements.
type DataSet map[uint32]Element

// An Element has a value representation, and either bytes or items.
type Element struct {
	Kind  string
	Value []byte
	Items []DataSet
}

// Text returns an element of values that are written as text.
func Text[T any](kind string, values ...T) Element {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
		if number, ok := any(value).(float64); ok {
			words[i] = fmt.Sprintf("%.9g", number)
		}
	}
	return Element{Kind: kind, Value: []byte(strings.Join(words, `\`))}
}

func short(value int) Element {
	return Element{Kind: "US", Value: binary.LittleEndian.AppendUint16(nil, uint16(value))}
}
func long(value int) Element {
	return Element{Kind: "UL", Value: binary.LittleEndian.AppendUint32(nil, uint32(value))}
}
func items(sets ...DataSet) Element { return Element{Kind: "SQ", Items: sets} }

func (set DataSet) appendTo(data []byte, implicit bool) []byte {
	for _, tag := range slices.Sorted(maps.Keys(set)) {
		e := set[tag]
		value := e.Value
		for _, item := range e.Items {
			content := item.appendTo(nil, implicit)
			value = append(binary.LittleEndian.AppendUint32(append(value, 0xFE, 0xFF, 0, 0xE0), uint32(len(content))), content...)
		}
		if len(value)%2 == 1 {
			value = append(slices.Clip(value), map[bool]byte{true: 0, false: ' '}[e.Kind == "UI"])
		}
		data = binary.LittleEndian.AppendUint32(data, tag<<16|tag>>16)
		switch {
		case implicit && tag>>16 != 2:
			data = binary.LittleEndian.AppendUint32(data, uint32(len(value)))
		case e.Kind == "SQ" || e.Kind[0] == 'O':
			data = binary.LittleEndian.AppendUint32(append(data, e.Kind+"\x00\x00"...), uint32(len(value)))
		default:
			data = binary.LittleEndian.AppendUint16(append(data, e.Kind...), uint16(len(value)))
		}
		data = append(data, value...)
	}
	return data
}

// Files yields each file's number and contents. The volumes' values are rounded to 16 bits.
func (s Series) Files(volumes iter.Seq[[]float32]) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		file, t := 0, 0
		for values := range volumes {
			for _, own := range [...]func(int, []float32) []DataSet{Mosaic: s.mosaic, Slices: s.slices, Enhanced: s.enhanced}[s.Form](t, values) {
				set := s.common(file)
				if maps.Copy(set, own); s.Edit != nil {
					s.Edit(file, set)
				}
				if !yield(file, set.appendTo(append(make([]byte, 128), "DICM"...), s.Implicit)) {
					return
				}
				file++
			}
			t++
		}
	}
}

func (s Series) common(file int) DataSet {
	study := fmt.Sprint("2.25.", crc32.ChecksumIEEE([]byte(s.Patient)))
	series := fmt.Sprint(study, ".", s.Number)
	return DataSet{
		0x0002_0010: Text("UI", map[bool]string{true: "1.2.840.10008.1.2", false: "1.2.840.10008.1.2.1"}[s.Implicit]),
		0x0008_0008: Text("CS", "ORIGINAL", "PRIMARY", "M"), 0x0008_0016: Text("UI", "1.2.840.10008.5.1.4.1.1.4"), 0x0008_0018: Text("UI", fmt.Sprint(series, ".", file+1)),
		0x0008_0020: Text("DA", "20000101"), 0x0008_0060: Text("CS", "MR"), 0x0008_0070: Text("LO", "SIEMENS (simulated)"), 0x0008_103E: Text("LO", s.Description),
		0x0010_0010: Text("PN", "Simulated^Person"), 0x0010_0020: Text("LO", s.Patient), 0x0010_0030: Text("DA", "19870605"),
		0x0018_0020: Text("CS", "EP"), 0x0018_0080: Text("DS", 1000*s.RepetitionTime), 0x0018_0081: Text("DS", 30), 0x0018_0088: Text("DS", s.Spacing(2)),
		0x0020_000D: Text("UI", study), 0x0020_000E: Text("UI", series), 0x0020_0011: Text("IS", s.Number), 0x0020_0013: Text("IS", file+1),
		0x0020_0037: Text("DS", slices.Concat(s.direction(0), s.direction(1))...), 0x0028_0030: Text("DS", s.Spacing(1), s.Spacing(0)),
		0x0028_0002: short(1), 0x0028_0010: short(s.Size[1]), 0x0028_0011: short(s.Size[0]), 0x0028_0100: short(16), 0x0028_0101: short(16), 0x0028_0103: short(0),
	}
}

// DICOM's axes point left and back.
func (s Series) direction(axis int) []float64 {
	return []float64{-s.Affine[0][axis] / s.Spacing(axis), -s.Affine[1][axis] / s.Spacing(axis), s.Affine[2][axis] / s.Spacing(axis)}
}

func (s Series) position(x, y, z int) Element {
	at := s.Affine.Apply(volume.Point{float64(x), float64(y), float64(z)})
	return Text("DS", -at[0], -at[1], at[2])
}

// clock gives a slice's time of day.
func (s Series) clock(t, z int) string {
	seconds := float64(t) * s.RepetitionTime
	if z < len(s.SliceTimes) {
		seconds += s.SliceTimes[z]
	}
	return fmt.Sprintf("%02d%02d%09.6f", 9+int(seconds)/3600, int(seconds)/60%60, math.Mod(seconds, 60))
}

func pixels(values []float32) Element {
	data := make([]byte, 0, 2*len(values))
	for _, value := range values {
		data = binary.LittleEndian.AppendUint16(data, uint16(min(max(value+0.5, 0), math.MaxUint16)))
	}
	return Element{Kind: "OW", Value: data}
}

func (s Series) slices(t int, values []float32) (sets []DataSet) {
	for plane := range slices.Chunk(values, s.Size[0]*s.Size[1]) {
		z := len(sets)
		sets = append(sets, DataSet{0x0008_0032: Text("TM", s.clock(t, z)), 0x0020_0032: s.position(0, 0, z), 0x7FE0_0010: pixels(plane)})
	}
	return sets
}

func (s Series) enhanced(t int, values []float32) []DataSet {
	var frames []DataSet
	for z := range s.Size[2] {
		frames = append(frames, DataSet{
			0x0020_9111: items(DataSet{0x0018_9074: Text("DT", "20000101"+s.clock(t, z)), 0x0020_9057: long(z + 1), 0x0020_9128: long(t + 1)}),
			0x0020_9113: items(DataSet{0x0020_0032: s.position(0, 0, z)}),
		})
	}
	return []DataSet{{0x0028_0008: Text("IS", s.Size[2]), 0x5200_9230: items(frames...), 0x7FE0_0010: pixels(values)}}
}

func (s Series) mosaic(t int, values []float32) []DataSet {
	width, height, across := s.Size[0], s.Size[1], int(math.Ceil(math.Sqrt(float64(s.Size[2]))))
	tiled := make([]float32, across*across*width*height)
	for row := range s.Size[2] * height {
		z, y := row/height, row%height
		copy(tiled[((z/across*height+y)*across+z%across)*width:], values[row*width:][:width])
	}
	csa := append([]byte("SV10\x04\x03\x02\x01"), 3, 0, 0, 0, 77, 0, 0, 0)
	csa = appendField(csa, "NumberOfImagesInMosaic", 1, float64(s.Size[2]))
	csa = appendField(csa, "SliceNormalVector", 1, s.direction(2)...)
	csa = appendField(csa, "MosaicRefAcqTimes", 1000, s.SliceTimes...)
	return []DataSet{{
		0x0008_0008: Text("CS", "ORIGINAL", "PRIMARY", "M", "MOSAIC"), 0x0008_0032: Text("TM", s.clock(t, len(s.SliceTimes))),
		0x0020_0032: s.position(-(across-1)*width/2, -(across-1)*height/2, 0), 0x0028_0010: short(across * height), 0x0028_0011: short(across * width),
		0x0029_0010: Text("LO", "SIEMENS CSA HEADER"), 0x0029_1010: {Kind: "OB", Value: csa}, 0x7FE0_0010: pixels(tiled),
	}}
}

// appendField adds to Siemens's private header.
func appendField(csa []byte, name string, scale float64, values ...float64) []byte {
	csa = append(append(csa, name...), make([]byte, 64-len(name))...)
	csa, _ = binary.Append(csa, binary.LittleEndian, [5]int32{int32(len(values)), 'F' | 'D'<<8, 4, int32(len(values)), 77}) // an array always encodes
	for _, value := range values {
		const length = 20
		csa, _ = binary.Append(csa, binary.LittleEndian, [4]int32{length, length, 77, length})
		csa = fmt.Appendf(csa, "%-19.8f\x00", scale*value)
	}
	return csa
}
