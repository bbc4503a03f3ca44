package connectome

import (
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// What [CheckScan] asks of a scan.
const (
	MinTimePoints   = 50
	MaxEmptyPercent = 10
)

// CheckScan refuses a scan that holds too little signal to be judged, without
// measuring it. [Connectivity.Check] asks more.
func CheckScan(s *Scan) error {
	if err := s.checkShape(); err != nil {
		return err
	}
	if s.Kind == Series {
		if err := (Quality{TimePoints: s.usableTimePoints()}).checkLength(); err != nil {
			return err
		}
	}
	var few [64]int
	return checkEmpty(len(s.EmptyRegions(few[:0])), s.Regions)
}

func checkEmpty(empty, regions int) error {
	if allowed := regions * MaxEmptyPercent / 100; empty > allowed {
		return fmt.Errorf("too many empty regions: %d of %d have no signal, and at most %d (%d%%) may be empty",
			empty, regions, allowed, MaxEmptyPercent)
	}
	return nil
}

func (s *Scan) checkShape() error {
	if err := checkRegions(s.Regions); err != nil {
		return err
	}
	var want int
	switch s.Kind {
	case Series:
		want = s.TimePoints * s.Regions
	case Matrix:
		want = s.Regions * s.Regions
	case Vector:
		want = Edges(s.Regions)
	default:
		return fmt.Errorf("unknown kind of scan %d", int(s.Kind))
	}
	if len(s.Values) != want {
		return fmt.Errorf("%v of %d regions has %d values instead of %d", s.Kind, s.Regions, len(s.Values), want)
	}
	return nil
}

// EmptyRegions appends to dst[:0] the index of each region without signal. In
// a series that is one that is constant, or missing at over half of the time
// points. In a matrix it is one whose correlations are all zero or missing. A
// vector has none.
func (s *Scan) EmptyRegions(dst []int) []int {
	dst = dst[:0]
	switch s.Kind {
	case Series:
		needed := (s.usableTimePoints() + 1) / 2
		if !kernel.HasMissing(s.Values[:needed*s.Regions]) {
			needed = 0 // every region has enough, so the slow count down each column is spared
		}
		for region := range s.Regions {
			if !s.varies(region, needed) {
				dst = append(dst, region)
			}
		}
	case Matrix:
		for region := range s.Regions {
			if !s.correlates(region) {
				dst = append(dst, region)
			}
		}
	case Vector:
	}
	return dst
}

func (s *Scan) row(i int) []float64 {
	return s.Values[i*s.Regions:][:s.Regions]
}

// usableTimePoints leaves out censored time points, which have no values.
func (s *Scan) usableTimePoints() int {
	usable := 0
	for t := range s.TimePoints {
		if !s.censored(t) {
			usable++
		}
	}
	return usable
}

func (s *Scan) censored(t int) bool {
	return !slices.ContainsFunc(s.row(t), func(v float64) bool { return !math.IsNaN(v) })
}

// varies reports whether a region has the needed number of values, not all alike.
func (s *Scan) varies(region, needed int) bool {
	// Filtering a constant leaves differences in its last digits, which are no signal.
	const roundingNoise, smallest = 1e-12, 1e-290
	var first float64
	present, differs := 0, false
	for i := region; i < len(s.Values); i += s.Regions {
		v := s.Values[i]
		if math.IsNaN(v) {
			continue
		}
		if present++; present == 1 {
			first = v
		}
		differs = differs || math.Abs(v-first) > roundingNoise*math.Abs(first)+smallest
		if differs && present >= needed {
			return true
		}
	}
	return false
}

func (s *Scan) correlates(region int) bool {
	for other, r := range s.row(region) {
		if other != region && r != 0 && !math.IsNaN(r) {
			return true
		}
	}
	return false
}
