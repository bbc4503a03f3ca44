package connectome

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// fewestToPool is the length below which a run's means and spreads are too uncertain to standardise it by.
const fewestToPool = 20

// A Pool joins the runs of one visit into one scan. The zero value is empty.
type Pool struct{ runs []pooledRun }

type pooledRun struct {
	scan         Scan // a series has the mean 0 and the deviation 1 in each region
	spread       []float64
	correlations []float32
	quality      Quality
}

// Add keeps a copy of a series or a matrix, unless it is unsound or vet, if set,
// refuses it. A run may be too short to be judged alone, and is then not vetted.
func (p *Pool) Add(s *Scan, vet func(*Scan) error) error {
	if len(p.runs) > 0 && s.Regions != p.runs[0].scan.Regions {
		return wrongSize(s.Regions, p.runs[0].scan.Regions)
	}
	e, _ := estimators.Get().(*estimator)
	defer estimators.Put(e)
	var c Connectivity
	if err := e.estimate(&c, Pearson, s); err != nil {
		return err
	}
	short := s.Kind == Series && c.quality.TimePoints < MinTimePoints
	if short && c.quality.TimePoints < fewestToPool {
		return fmt.Errorf("too few time points: %d, and a run needs %d to be pooled", c.quality.TimePoints, fewestToPool)
	}
	if err := c.checkSignal(); err != nil {
		return err
	}
	if slices.ContainsFunc(p.runs, func(other pooledRun) bool { return slices.Equal(other.correlations, c.correlations) }) {
		return errors.New("is a copy of another run")
	}
	if vet != nil && !short {
		if err := vet(s); err != nil {
			return err
		}
	}
	run := pooledRun{scan: *s, correlations: c.correlations, quality: c.quality}
	run.scan.Values, run.scan.Motion = slices.Clone(s.Values), slices.Clone(s.Motion)
	run.scan.Notes, run.scan.RegionNames = slices.Concat(s.Notes, c.quality.Notes()), slices.Clone(s.RegionNames)
	if s.Kind == Series {
		run.standardize(e)
	}
	p.runs = append(p.runs, run)
	return nil
}

// standardize takes the series that e has just measured. What e left out becomes missing.
func (r *pooledRun) standardize(e *estimator) {
	n, root := r.scan.Regions, math.Sqrt(float64(r.quality.TimePoints))
	for i, v := range e.standard[:len(r.scan.Values)] {
		if e.energy[i/n] == 0 || e.weight[i%n] == 0 || math.IsNaN(r.scan.Values[i]) {
			r.scan.Values[i] = math.NaN()
		} else {
			r.scan.Values[i] = float64(v) * float64(e.inverseNorm[i%n]) * root
		}
	}
	r.spread = make([]float64, n)
	for i, weight := range e.weight {
		if weight > 0 {
			r.spread[i] = 1 / (weight * float64(e.inverseNorm[i]) * root)
		}
	}
}

// Scan returns the runs end to end or, if any is a matrix, the mean of their
// correlations. It is nil if the pool is empty.
func (p *Pool) Scan() *Scan {
	if len(p.runs) == 0 {
		return nil
	}
	first := p.runs[0].scan
	s := &Scan{Regions: first.Regions, RegionNames: first.RegionNames, History: p.history()}
	if slices.ContainsFunc(p.runs, func(r pooledRun) bool { return r.scan.Kind == Matrix }) {
		s.Kind, s.Values = Matrix, p.meanCorrelations()
		return s
	}
	// A covariance depends on the regions' spreads, so each gets its mean spread back.
	spread := make([]float64, s.Regions)
	for _, r := range p.runs {
		floats.AddScaled(spread, 1/float64(len(p.runs)), r.spread)
		s.Values, s.TimePoints = append(s.Values, r.scan.Values...), s.TimePoints+r.scan.TimePoints
	}
	for t := range s.TimePoints {
		floats.Mul(s.row(t), spread)
	}
	return s
}

// meanCorrelations weighs the runs by their minutes if all are known, and else
// alike. A run has no say on a region in which it has no signal.
func (p *Pool) meanCorrelations() []float64 {
	n, timed := p.runs[0].scan.Regions, p.timed()
	matrix := make([]float64, n*n)
	for i := range n {
		for j := range i {
			var sum, weights float64
			for k := range p.runs {
				weight := 1.0
				if timed {
					weight = p.runs[k].scan.Minutes
				}
				if r := p.runs[k].correlations[Edges(i)+j]; r != 0 {
					sum, weights = sum+weight*float64(r), weights+weight
				}
			}
			if weights > 0 {
				matrix[i*n+j], matrix[j*n+i] = sum/weights, sum/weights
			}
		}
		matrix[i*n+i] = 1
	}
	return matrix
}

func (p *Pool) timed() bool {
	return !slices.ContainsFunc(p.runs, func(r pooledRun) bool { return r.scan.Minutes == 0 })
}

// history gives a figure only if every run has it.
func (p *Pool) history() History {
	h := p.runs[0].scan.History
	h.Runs, h.Minutes, h.MeanMotion, h.Motion, h.Notes = len(p.runs), 0, 0, nil, nil
	h.Freedom = 0
	measured := true
	for _, r := range p.runs {
		if r.scan.RepetitionTime != h.RepetitionTime {
			h.RepetitionTime = 0
		}
		h.Minutes, h.Freedom = h.Minutes+r.scan.Minutes, h.Freedom+r.scan.Freedom
		h.MeanMotion += r.scan.MeanMotion * float64(len(r.scan.Motion))
		h.Motion, measured = append(h.Motion, r.scan.Motion...), measured && len(r.scan.Motion) > 0
		for _, note := range r.scan.Notes {
			if !slices.Contains(h.Notes, note) {
				h.Notes = append(h.Notes, note)
			}
		}
	}
	if !p.timed() {
		h.Minutes = 0
	}
	if measured {
		h.MeanMotion /= float64(len(h.Motion))
	} else {
		h.MeanMotion, h.Motion = 0, nil
	}
	return h
}
