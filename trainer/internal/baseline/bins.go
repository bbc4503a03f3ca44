package baseline

import (
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// bins is the number of equal steps across a feature's range. With 64, a set
// of bins is one word, and a split is found without sorting.
const bins = 64

// A scale maps a feature's training range onto the bins.
type scale struct{ low, perUnit float32 }

func (s scale) bin(value float32) uint8 { return uint8(min(max((value-s.low)*s.perUnit, 0), bins-1)) }

// binned holds the features' bins, a column after another.
type binned struct {
	rows   int
	scales []scale
	data   []uint8
}

func (b binned) column(feature int) []uint8 { return b.data[feature*b.rows:][:b.rows] }

func bin(features kernel.Matrix) binned {
	b := binned{features.Rows, make([]scale, features.Cols), make([]uint8, features.Rows*features.Cols)}
	// A strip stays in cache between the two passes over it.
	const stripWidth = 64
	parallel.Chunks(features.Cols, stripWidth, func(_, from, to int) {
		strip := features.Columns(from, to)
		scales := b.scales[from:][:strip.Cols]
		var low, high [stripWidth]float32
		copy(low[:], strip.Row(0))
		copy(high[:], strip.Row(0))
		for row := range strip.Rows {
			for j, value := range strip.Row(row) {
				low[j], high[j] = min(low[j], value), max(high[j], value)
			}
		}
		for j := range scales {
			scales[j] = scale{low[j], bins / max(high[j]-low[j], 1e-30)}
		}
		for row := range strip.Rows {
			for j, value := range strip.Row(row) {
				b.data[(from+j)*b.rows+row] = scales[j].bin(value)
			}
		}
	})
	return b
}
