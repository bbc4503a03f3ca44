package dicom

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// A Run is a series in order.
type Run struct {
	volume.Grid
	Volumes int
	// RepetitionTime is in seconds, and zero if unknown.
	RepetitionTime float64
	// SliceTimes has each slice's seconds after the first of its volume, or is nil if unknown.
	SliceTimes []float64
	// Notes say what was left out.
	Notes []string

	// order has, for each slice, its volumes.
	order [][]slice
}

func (s *Series) arrange() (*Run, error) {
	if s.err != nil {
		return nil, s.err
	}
	r := &Run{}
	all, err := s.allSlices()
	if err != nil {
		return nil, err
	}
	if all = r.oneEcho(all); len(all) == 0 {
		return nil, errors.New("it has no magnitude images of an echo-planar sequence")
	}
	r.order = s.byPlace(all)
	if err := r.orderVolumes(); err != nil {
		return nil, err
	}
	positions := make([]r3.Vec, len(r.order))
	for i, place := range r.order {
		positions[i] = vec(place[0].position[:])
	}
	if r.Grid, err = s.grid(positions); err != nil {
		return nil, err
	}
	if r.findTimes(&s.first); r.SliceTimes == nil {
		r.SliceTimes = s.first.geTimes(r.order)
	}
	return r, nil
}

// oneEcho keeps the echo that is nearest to what single-echo runs use.
func (r *Run) oneEcho(all []slice) []slice {
	const usual = 30 // milliseconds
	echoes, best := map[float32]bool{}, float32(math.Inf(1))
	for _, s := range all {
		if s.echoTime > 0 {
			if echoes[s.echoTime] = true; cmp.Or(cmp.Compare(math.Abs(float64(s.echoTime-usual)), math.Abs(float64(best-usual))), cmp.Compare(s.echoTime, best)) < 0 {
				best = s.echoTime
			}
		}
	}
	if len(echoes) < 2 {
		return all
	}
	r.Notes = append(r.Notes, fmt.Sprintf("of %d echoes, the one at %.4g ms was used", len(echoes), best))
	return slices.DeleteFunc(all, func(s slice) bool { return s.echoTime != best })
}

// byPlace groups the slices that show one part of the head, in order along their normal.
func (s *Series) byPlace(all []slice) (places [][]slice) {
	const samePlace = 0.1 // millimetres
	normal := r3.Unit(r3.Cross(s.first.axes()))
	height := func(s slice) float64 { return r3.Dot(vec(s.position[:]), normal) }
	// A slice's number stays the same even if the scanner follows the head.
	slices.SortFunc(all, func(a, b slice) int { return cmp.Or(cmp.Compare(a.stack, b.stack), cmp.Compare(height(a), height(b))) })
	for start, i := 0, 1; i <= len(all); i++ {
		if i == len(all) || all[i].stack != all[start].stack || all[i].stack == 0 && height(all[i])-height(all[start]) > samePlace {
			places, start = append(places, all[start:i]), i
		}
	}
	for _, place := range places {
		slices.SortFunc(place, func(a, b slice) int {
			return cmp.Or(cmp.Compare(a.temporal, b.temporal), cmp.Compare(a.instance, b.instance))
		})
	}
	slices.SortStableFunc(places, func(a, b []slice) int { return cmp.Compare(height(a[0]), height(b[0])) })
	return places
}

// orderVolumes makes sure that every place has the same volumes, with none missing between them.
func (r *Run) orderVolumes() error {
	const advice = ": export the whole series again"
	longest := slices.MaxFunc(r.order, func(a, b []slice) int { return len(a) - len(b) })
	numbered := longest[0].temporal != longest[len(longest)-1].temporal
	number := func(s slice) int32 {
		if numbered {
			return s.temporal
		}
		return s.instance
	}
	step, earliest := int32(1), int32(math.MaxInt32)
	if !numbered && len(longest) > 1 {
		step = longest[1].instance - longest[0].instance
	}
	r.Volumes = len(longest)
	for _, place := range r.order {
		r.Volumes, earliest = min(r.Volumes, len(place)), min(earliest, number(place[0]))
	}
	for _, place := range r.order {
		for t, s := range place[1:] {
			if gap := number(s) - number(place[t]); gap == 0 {
				return errors.New("two of its images claim the same place and time, or are not numbered")
			} else if gap != step {
				return fmt.Errorf("images are missing near volume %d%s", t+2, advice)
			}
		}
		// If files are numbered slice by slice, a place that is short may have lost either end.
		bySlice := !numbered && step == 1 && place[0].stack == 0
		if len(place) < len(longest)-1 || bySlice && len(place) < len(longest) || !bySlice && number(place[0]) >= earliest+step {
			return errors.New("some volumes lack slices" + advice)
		}
	}
	if r.Volumes < len(longest) {
		r.Notes = append(r.Notes, "its last volume is incomplete, and was left out")
	}
	return nil
}

func (r *Run) findTimes(h *header) {
	if h.repetitionTime > 0 {
		r.RepetitionTime = h.repetitionTime / 1000
	}
	// A sequence that takes a volume in several shots declares the time of one.
	if middle := r.Volumes / 2; middle > 0 && !h.isDiffusion() {
		if measured := r.order[0][middle].time - r.order[0][middle-1].time; measured > 1.5*r.RepetitionTime && measured < 20 {
			r.RepetitionTime = measured
		}
	}
	// The first volume's times are often wrong.
	times := make([]float64, len(r.order))
	for i, place := range r.order {
		times[i] = place[min(1, r.Volumes-1)].time
	}
	first, span := slices.Min(times), slices.Max(times)-slices.Min(times)
	if span > r.RepetitionTime/4 && span < r.RepetitionTime {
		floats.AddConst(-first, times)
		r.SliceTimes = times
	}
}
