package picture

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
)

// A HeatMap draws a connectome as a square, with like regions side by side so
// that networks show as blocks.
type HeatMap struct {
	count   int   // of regions
	regions []int // the one at each pixel along a side
	shades  [2*levels + 1]color.RGBA
}

const levels = 127 // of each sign

// NewHeatMap prepares squares of that size in pixels. Regions are grouped by
// typical correlations, given in feature order. If those are nil, they are
// grouped by where they lie, with each beside its mirror image.
func NewHeatMap(atlas *connectome.Atlas, typical []float32, size int, palette Palette) *HeatMap {
	order := cluster(len(atlas.Regions), func(i, j int) float32 {
		if typical != nil {
			return typical[edge(i, j)]
		}
		if atlas.Volume == nil {
			return float32(min(i-j, j-i))
		}
		a, b := atlas.Regions[i].MNI, atlas.Regions[j].MNI
		sideways := math.Abs(float64(a[0])) - math.Abs(float64(b[0]))
		return -float32(math.Hypot(sideways, math.Hypot(float64(a[1]-b[1]), float64(a[2]-b[2]))))
	})
	h := &HeatMap{count: len(order), regions: make([]int, size)}
	for pixel := range h.regions {
		h.regions[pixel] = order[pixel*len(order)/size]
	}
	for i := range h.shades {
		h.shades[i] = palette.Shade(float64(i-levels) / levels)
	}
	return h
}

// edge returns the feature that joins two different regions.
func edge(i, j int) int { return connectome.Edges(max(i, j)) + min(i, j) }

// Draw returns a new picture of values in feature order. Those at ±limit and
// beyond have the full colour, and the diagonal has none.
func (h *HeatMap) Draw(edges []float32, limit float32) *image.RGBA {
	shades := make([]uint8, len(edges))
	for i, value := range edges {
		shades[i] = levels
		if share := value / limit; !math.IsNaN(float64(share)) {
			shades[i] = uint8(levels + int(levels*min(max(share, -1), 1)))
		}
	}
	cells := h.Arrange(shades, levels)
	img := image.NewRGBA(cells.Rect)
	for i, shade := range cells.Pix {
		c := h.shades[shade]
		*(*[4]uint8)(img.Pix[4*i:]) = [4]uint8{c.R, c.G, c.B, c.A}
	}
	return img
}

// Arrange is [HeatMap.Draw] for a caller with a palette of its own: it takes
// each feature's index into that, and the diagonal's.
func (h *HeatMap) Arrange(shades []uint8, diagonal uint8) *image.Paletted {
	img := image.NewPaletted(image.Rect(0, 0, len(h.regions), len(h.regions)), nil)
	line := make([]uint8, h.count) // a row, in the atlas's order
	for y, row := range h.regions {
		copy(line, shades[connectome.Edges(row):][:row])
		line[row] = diagonal
		for other, at := row+1, edge(row+1, row); other < len(line); other, at = other+1, at+other {
			line[other] = shades[at]
		}
		pixels := img.Pix[y*img.Stride:][:len(h.regions)]
		for x, column := range h.regions {
			pixels[x] = line[column]
		}
	}
	return img
}

// cluster orders n items by average linkage, in quadratic time: it follows
// nearest neighbours until two groups are each other's, and joins those.
func cluster(n int, likeness func(i, j int) float32) []int {
	groups, between := make([][]int, n), make([]float32, connectome.Edges(n))
	for i := range groups {
		groups[i] = []int{i}
		for j := range i {
			between[edge(i, j)] = likeness(i, j)
		}
	}
	for chain := []int{0}; len(groups[0]) < n; {
		last, previous := chain[len(chain)-1], -1
		if len(chain) > 1 {
			previous = chain[len(chain)-2]
		}
		nearest := previous // which wins a tie, so that the chain ends
		for i, group := range groups {
			if group != nil && i != last && (nearest < 0 || between[edge(last, i)] > between[edge(last, nearest)]) {
				nearest = i
			}
		}
		if nearest != previous {
			chain = append(chain, nearest)
			continue
		}
		keep, drop := min(last, previous), max(last, previous)
		share := float32(len(groups[drop])) / float32(len(groups[keep])+len(groups[drop]))
		for i := range groups {
			if i != keep && i != drop {
				between[edge(keep, i)] += share * (between[edge(drop, i)] - between[edge(keep, i)])
			}
		}
		groups[keep], groups[drop] = join(groups[keep], groups[drop], likeness), nil
		if chain = chain[:len(chain)-2]; len(chain) == 0 {
			chain = append(chain, keep)
		}
	}
	return groups[0]
}

// join turns two runs so that their most alike ends meet.
func join(a, b []int, likeness func(i, j int) float32) []int {
	toB := func(i int) float32 { return max(likeness(i, b[0]), likeness(i, b[len(b)-1])) }
	if toB(a[0]) > toB(a[len(a)-1]) {
		slices.Reverse(a)
	}
	if end := a[len(a)-1]; likeness(end, b[len(b)-1]) > likeness(end, b[0]) {
		slices.Reverse(b)
	}
	return append(a, b...)
}
