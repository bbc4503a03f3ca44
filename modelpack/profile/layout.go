package profile

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// A layout is what the order of a scan's regions is judged by. It never changes, so Checkers share it.
type layout struct {
	links   []float32     // with a mean of zero
	atlas   kernel.Matrix // the same, unfolded
	meanFit float64
	rivals  []rival
}

// newLayout returns nil if the cohort's mean has no direct links.
func newLayout(atlas *connectome.Atlas, scans int, mean []float32) *layout {
	n := len(atlas.Regions)
	links := connectome.DirectLinks(n, scans, mean)
	if links == nil {
		return nil
	}
	level := float32(kernel.SumMoments(links, links).X / float64(len(links)))
	for i := range links {
		links[i] -= level
	}
	l := &layout{links: links, atlas: kernel.NewMatrix(n, n, nil), meanFit: correlation(mean, links), rivals: rivalsOf(atlas)}
	for i := range l.rivals {
		l.rivals[i].contrast = l.rivals[i].change(make([]float32, len(links)), links)
	}
	network.Unfold(l.atlas.Data, links, 0, n)
	return l
}

// A keptLayout has copies of what it was made from, since a profile may be changed in place.
type keptLayout struct {
	regions []connectome.Region
	scans   int
	mean    []float32
	get     func() *layout
}

// lastLayout spares each core, and each further stick, work that takes as long as ten scans.
var lastLayout atomic.Pointer[keptLayout]

func sharedLayout(atlas *connectome.Atlas, scans int, mean []float32) *layout {
	k := lastLayout.Load()
	if k == nil || k.scans != scans || !slices.Equal(k.mean, mean) || !slices.Equal(k.regions, atlas.Regions) {
		k = &keptLayout{regions: slices.Clone(atlas.Regions), scans: scans, mean: slices.Clone(mean)}
		k.get = sync.OnceValue(func() *layout { return newLayout(&connectome.Atlas{Regions: k.regions}, k.scans, k.mean) })
		lastLayout.Store(k)
	}
	return k.get()
}
