package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
)

// A rival is a wrong order that regions often come in.
type rival struct {
	cause string
	// order holds the atlas's region for each of the scan's columns.
	order []int
	// subtle rivals fit a scan nearly as well as the right order, so every scan is tried on them.
	subtle bool
	// contrast is the direct links in this order, less those in the right one.
	contrast []float32
}

const (
	mirrored = "left and right are exchanged, as in a flipped image"
	shifted  = "they are shifted by one, as when a column is added and another lost"
	sorted   = "the hemispheres' regions are arranged otherwise"
)

func rivalsOf(atlas *connectome.Atlas) []rival {
	n := len(atlas.Regions)
	half := n / 2
	order := func(region func(column int) int) []int {
		regions := make([]int, n)
		for i := range regions {
			regions[i] = region(i)
		}
		return regions
	}
	paired := func(region func(column int) int) []int { // an odd region out stays last
		return append(order(region)[:2*half], n-1)[:n]
	}
	located := slices.ContainsFunc(atlas.Regions, func(r connectome.Region) bool { return r.MNI[0] != 0 })
	rivals := []rival{
		{cause: shifted, subtle: true, order: order(func(i int) int { return (i + 1) % n })},
		{cause: shifted, subtle: true, order: order(func(i int) int { return (i + n - 1) % n })},
		// Most atlases list the hemispheres in turns, or one after the other.
		{cause: mirrored, subtle: !located, order: paired(func(i int) int { return i ^ 1 })},
		{cause: mirrored, subtle: !located, order: paired(func(i int) int { return (i + half) % (2 * half) })},
		{cause: sorted, order: paired(func(i int) int { return i%half*2 + i/half })},
		{cause: sorted, order: paired(func(i int) int { return i%2*half + i/2 })},
	}
	if located {
		rivals = append(rivals, rival{cause: mirrored, subtle: true, order: mirrorOrder(atlas.Regions)})
	}
	return rivals
}

// mirrorOrder pairs each region with the one nearest to its mirror image, the closest pairs first.
func mirrorOrder(regions []connectome.Region) []int {
	const reach = 30 // millimetres
	type pair struct {
		i, j    int
		squared float32
	}
	var pairs []pair
	order := make([]int, len(regions))
	for i, a := range regions {
		order[i] = i
		for j, b := range regions[:i+1] {
			x, y, z := a.MNI[0]+b.MNI[0], a.MNI[1]-b.MNI[1], a.MNI[2]-b.MNI[2]
			if squared := x*x + y*y + z*z; squared < reach*reach {
				pairs = append(pairs, pair{i, j, squared})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.squared, b.squared) })
	taken := make([]bool, len(regions))
	for _, p := range pairs {
		if !taken[p.i] && !taken[p.j] {
			order[p.i], order[p.j], taken[p.i], taken[p.j] = p.j, p.i, true, true
		}
	}
	return order
}

// change writes how each edge changes when its regions are put in the rival's order.
func (r *rival) change(dst, edges []float32) []float32 {
	next := 0
	for i, a := range r.order {
		for _, b := range r.order[:i] {
			dst[next] = edges[connectome.Edges(max(a, b))+min(a, b)] - edges[next]
			next++
		}
	}
	return dst
}

// advantage returns how much better a scan fits the rival than the right order,
// or zero if that could be chance.
func (r *rival) advantage(correlations, scratch []float32) float32 {
	const deviations = 3
	gain := kernel.Dot(r.contrast, correlations)
	if gain <= 0 {
		return 0
	}
	change := r.change(scratch, correlations)
	chance := math.Sqrt(float64(kernel.Dot(r.contrast, r.contrast)) * float64(kernel.Dot(change, change)) / float64(2*len(change)))
	if float64(gain) <= deviations*chance {
		return 0
	}
	return gain
}
