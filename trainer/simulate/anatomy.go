package simulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// The grid is MNI152's at 3 mm, shifted so that no voxel lies on the midline.
const (
	voxelMM             = 3
	sizeX, sizeY, sizeZ = 60, 73, 61
)

var origin = r3.Vec{X: -88.5, Y: -126, Z: -72}

// lobes are the ellipsoids whose union is the left half of the brain.
var lobes = []struct{ centre, radii r3.Vec }{
	{r3.Vec{X: -8, Y: -22, Z: 24}, r3.Vec{X: 58, Y: 76, Z: 52}},   // parietal and central
	{r3.Vec{X: -12, Y: 28, Z: 14}, r3.Vec{X: 42, Y: 42, Z: 36}},   // frontal
	{r3.Vec{X: -14, Y: -72, Z: 6}, r3.Vec{X: 38, Y: 32, Z: 28}},   // occipital
	{r3.Vec{X: -44, Y: -22, Z: -14}, r3.Vec{X: 24, Y: 46, Z: 24}}, // temporal
	{r3.Vec{X: -16, Y: -62, Z: -36}, r3.Vec{X: 34, Y: 26, Z: 20}}, // cerebellum
}

// networks places the resting-state networks by their left-hemisphere hubs.
var networks = []struct {
	name string
	hubs []r3.Vec
}{
	{"visual", []r3.Vec{{X: -12, Y: -84, Z: 4}, {X: -36, Y: -76, Z: -4}}},
	{"somatomotor", []r3.Vec{{X: -40, Y: -20, Z: 52}, {X: -8, Y: -24, Z: 62}, {X: -54, Y: -16, Z: 12}}},
	{"attention", []r3.Vec{{X: -26, Y: -60, Z: 52}, {X: -26, Y: -2, Z: 56}, {X: -52, Y: -56, Z: -8}}},
	{"salience", []r3.Vec{{X: -38, Y: 12, Z: 0}, {X: -6, Y: 16, Z: 36}}},
	{"limbic", []r3.Vec{{X: -32, Y: 0, Z: -30}, {X: -16, Y: 30, Z: -16}, {X: -14, Y: -14, Z: 2}}},
	{"frontoparietal", []r3.Vec{{X: -42, Y: 30, Z: 26}, {X: -48, Y: -46, Z: 44}}},
	{"default", []r3.Vec{{X: -6, Y: -54, Z: 28}, {X: -8, Y: 52, Z: 14}, {X: -46, Y: -68, Z: 28}, {X: -60, Y: -20, Z: -16}}},
	{"cerebellar", []r3.Vec{{X: -22, Y: -62, Z: -38}}},
}

// newAtlas divides a brain-shaped volume into regions: those on the left by
// network, their mirror images, and the brain stem if the count is odd.
func newAtlas(regions int) *connectome.Atlas {
	pairs := regions / 2
	atlas := &connectome.Atlas{
		Name:    fmt.Sprint(cohort.SimulatedAtlas, regions),
		Regions: make([]connectome.Region, regions),
		Volume: &connectome.Volume{
			Size:   [3]int{sizeX, sizeY, sizeZ},
			Affine: [3][4]float64{{voxelMM, 0, 0, origin.X}, {0, voxelMM, 0, origin.Y}, {0, 0, voxelMM, origin.Z}},
			Voxels: make([]uint16, sizeX*sizeY*sizeZ),
		},
	}
	left := leftVoxels(inLobe)
	centres := spread(left, pairs)
	slices.SortStableFunc(centres, func(a, b r3.Vec) int { return cmp.Compare(networkAt(a), networkAt(b)) })
	for _, p := range left {
		r := nearest(centres, p)
		label(atlas.Volume, p, r)
		label(atlas.Volume, mirror(p), pairs+r)
	}
	counts := make([]int, len(networks))
	for r, centre := range centres {
		network := networkAt(centre)
		counts[network]++
		name := fmt.Sprint(networks[network].name, " ", counts[network])
		atlas.Regions[r] = region(r, "Left "+name, centre)
		atlas.Regions[pairs+r] = region(pairs+r, "Right "+name, mirror(centre))
	}
	if regions%2 == 1 {
		for _, p := range leftVoxels(inStem) {
			label(atlas.Volume, p, regions-1)
			label(atlas.Volume, mirror(p), regions-1)
		}
		atlas.Regions[regions-1] = region(regions-1, "Brain stem", stemCentre)
	}
	return atlas
}

func region(index int, name string, at r3.Vec) connectome.Region {
	return connectome.Region{Label: index + 1, Name: name, MNI: [3]float32{float32(at.X), float32(at.Y), float32(at.Z)}}
}

func mirror(p r3.Vec) r3.Vec { return r3.Vec{X: -p.X, Y: p.Y, Z: p.Z} }

func label(v *connectome.Volume, p r3.Vec, region int) {
	x, y, z := int((p.X-origin.X)/voxelMM), int((p.Y-origin.Y)/voxelMM), int((p.Z-origin.Z)/voxelMM)
	v.Voxels[(z*sizeY+y)*sizeX+x] = uint16(region + 1)
}

func inEllipsoid(p, centre, radii r3.Vec) bool {
	d := r3.Sub(p, centre)
	return r3.Norm2(r3.Vec{X: d.X / radii.X, Y: d.Y / radii.Y, Z: d.Z / radii.Z}) <= 1
}

func inLobe(p r3.Vec) bool {
	for _, lobe := range lobes {
		if inEllipsoid(p, lobe.centre, lobe.radii) {
			return true
		}
	}
	return false
}

var stemCentre = r3.Vec{Y: -28, Z: -40}

func inStem(p r3.Vec) bool {
	return inEllipsoid(p, stemCentre, r3.Vec{X: 12, Y: 11, Z: 22}) && !inLobe(p)
}

func leftVoxels(inside func(r3.Vec) bool) []r3.Vec {
	var points []r3.Vec
	for z := range sizeZ {
		for y := range sizeY {
			for x := range sizeX / 2 {
				p := r3.Add(origin, r3.Scale(voxelMM, r3.Vec{X: float64(x), Y: float64(y), Z: float64(z)}))
				if inside(p) {
					points = append(points, p)
				}
			}
		}
	}
	return points
}

// spread picks n of the points, evenly apart. Each pick is a point itself, so
// the region around it is never empty.
func spread(points []r3.Vec, n int) []r3.Vec {
	cells := make([][]r3.Vec, n)
	for i, cell := range farthestFirst(points, n) {
		cells[cell] = append(cells[cell], points[i])
	}
	centres := make([]r3.Vec, n)
	for c, cell := range cells {
		var sum r3.Vec
		for _, p := range cell {
			sum = r3.Add(sum, p)
		}
		centres[c] = cell[nearest(cell, r3.Scale(1/float64(len(cell)), sum))]
	}
	return centres
}

// farthestFirst grows n cells, each from the point farthest from the others,
// and returns the cell of each point.
func farthestFirst(points []r3.Vec, n int) []int {
	cell := make([]int, len(points))
	distance := slices.Repeat([]float64{math.Inf(1)}, len(points))
	next := 0
	for c := range n {
		seed, farthest := points[next], 0.0
		for i, p := range points {
			if d := r3.Norm2(r3.Sub(p, seed)); d < distance[i] {
				distance[i], cell[i] = d, c
			}
			if distance[i] > farthest {
				next, farthest = i, distance[i]
			}
		}
	}
	return cell
}

func nearest(points []r3.Vec, to r3.Vec) int {
	best, least := 0, math.Inf(1)
	for i, p := range points {
		if d := r3.Norm2(r3.Sub(p, to)); d < least {
			best, least = i, d
		}
	}
	return best
}

// hubDistance is how far a left-hemisphere point is from a network.
func hubDistance(network int, p r3.Vec) float64 {
	hubs := networks[network].hubs
	return r3.Norm(r3.Sub(hubs[nearest(hubs, p)], p))
}

func networkAt(p r3.Vec) int {
	best := 0
	for network := range networks {
		if hubDistance(network, p) < hubDistance(best, p) {
			best = network
		}
	}
	return best
}
