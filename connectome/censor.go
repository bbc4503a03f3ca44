package connectome

import (
	"math"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// A volume's energy is its sum of squares over the standardised regions. These
// are multiples of a scan's median energy.
const (
	unsteadyEnergy = 10 // a real first volume has up to 7
	settlingEnergy = 4  // for the volumes that follow an unsteady one
	spikeEnergy    = 8
	fillerEnergy   = 0.1
)

const (
	maxUnsteady = 20
	// With fewer regions than this, volumes stand out or repeat by chance.
	fewestToJudge = 16
)

// standardize fills e.standard from a series, leaving out the volumes that are
// no measurement. It returns the series with those censored, and never changes s.
func (e *estimator) standardize(q *Quality, s *Scan) (*Scan, error) {
	e.copied = e.copied[:0]
	for {
		if q.TimePoints = s.usableTimePoints(); q.TimePoints < 2 {
			return nil, q.checkLength()
		}
		if err := e.describeRegions(s); err != nil {
			return nil, err
		}
		e.standard, e.energy, e.sorted = resize(e.standard, len(s.Values)), resize(e.energy, s.TimePoints), e.sorted[:0]
		series := kernel.NewMatrix(s.TimePoints, s.Regions, e.standard)
		for t := range s.TimePoints {
			row := series.Row(t)
			kernel.Standardize(row, s.row(t), e.mean, e.weight)
			if e.energy[t] = kernel.Dot(row, row); e.energy[t] > 0 {
				e.sorted = append(e.sorted, e.energy[t])
			}
		}
		q.Empty = len(e.empty)
		if s.Regions-q.Empty < fewestToJudge || len(e.sorted) == 0 {
			return s, nil
		}
		slices.Sort(e.sorted)
		median := e.sorted[len(e.sorted)/2]

		// Fillers distort every mean and spread, so the rest is judged only once they are gone.
		e.findFillers(s, median)
		if len(e.unusable) > q.TimePoints-2 {
			q.Filled, q.TimePoints = q.Filled+q.TimePoints-1, 1 // nothing would be left to correlate, and Check says so
			return s, nil
		}
		if len(e.unusable) > 0 {
			q.Filled += len(e.unusable)
		} else if e.findUnsteady(q.Unsteady, median); len(e.unusable) > 0 {
			q.Unsteady += len(e.unusable)
		} else {
			q.Spikes, q.SpikeShare = spikes(e.sorted, median)
			q.FastPower = e.fastPower(series)
			return s, nil
		}
		s = e.censor(s)
	}
}

// findFillers lists the volumes that a pipeline wrote in place of censored ones:
// one value in every region, or a copy of an earlier volume.
func (e *estimator) findFillers(s *Scan, median float32) {
	// The first of several copies is real if it was held, and is then of an ordinary size.
	e.unusable = slices.DeleteFunc(append(e.unusable[:0], e.copied...), func(t int) bool {
		return fillerEnergy*median < e.energy[t] && e.energy[t] < spikeEnergy*median
	})
	if e.copied = e.copied[:0]; len(e.unusable) > 0 {
		return
	}
	// Copies have equal energies, which spares a sound scan the search.
	mayRepeat := len(e.sorted) < s.TimePoints-1
	for i := 1; i < len(e.sorted) && !mayRepeat; i++ {
		mayRepeat = e.sorted[i] == e.sorted[i-1]
	}
	for t := range s.TimePoints {
		if uniform(s.row(t)) {
			e.unusable = append(e.unusable, t)
		} else if mayRepeat && !s.censored(t) {
			if first := e.firstCopy(s, t); first < t {
				e.unusable = append(e.unusable, t)
				if !slices.Contains(e.copied, first) {
					e.copied = append(e.copied, first)
				}
			}
		}
	}
}

// firstCopy returns the first volume that equals volume t, which may be t.
func (e *estimator) firstCopy(s *Scan, t int) int {
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	for earlier, energy := range e.energy[:t] {
		if energy == e.energy[t] && slices.EqualFunc(s.row(earlier), s.row(t), same) {
			return earlier
		}
	}
	return t
}

// uniform reports whether a volume has values, and all are the same.
func uniform(row []float64) bool {
	first := math.NaN()
	for _, v := range row {
		if math.IsNaN(first) {
			first = v
		} else if v != first && !math.IsNaN(v) {
			return false
		}
	}
	return !math.IsNaN(first)
}

// findUnsteady lists the first volumes, for as long as they stand far out.
func (e *estimator) findUnsteady(already int, median float32) {
	for t, energy := range e.energy {
		found, limit := already+len(e.unusable), unsteadyEnergy*median
		if found > 0 {
			limit = settlingEnergy * median
		}
		if energy == 0 {
			continue // censored
		}
		if energy <= limit || found == maxUnsteady || t >= 2*maxUnsteady {
			return
		}
		e.unusable = append(e.unusable, t)
	}
}

func spikes(energies []float32, median float32) (count int, share float64) {
	var all float64
	for _, energy := range energies {
		if all += float64(energy); energy > spikeEnergy*median {
			count, share = count+1, share+float64(energy)
		}
	}
	return count, share / all
}

// censor returns e's own copy of the series, without the unusable volumes' values.
func (e *estimator) censor(s *Scan) *Scan {
	if s != &e.censored {
		e.censored = Scan{Kind: Series, Regions: s.Regions, TimePoints: s.TimePoints, Values: append(e.censored.Values[:0], s.Values...)}
	}
	for _, t := range e.unusable {
		row := e.censored.row(t)
		for i := range row {
			row[i] = math.NaN()
		}
	}
	return &e.censored
}
