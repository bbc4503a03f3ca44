package denoise

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
)

// MinFreedom is the fewest degrees of freedom that regression may leave: about
// as many as three filtered minutes have.
const MinFreedom = 30

// Prepare is [Strategy.Clean] and then [Assess]. Of two causes to refuse a run,
// it gives the motion or the length, which say more to whoever took it.
func (s Strategy) Prepare(scan *connectome.Scan, c *Confounds) error {
	if err := c.checkLength(scan.TimePoints); err != nil {
		return err
	}
	failure := s.Clean(scan, c)
	return cmp.Or(Assess(scan, c), failure)
}

// Clean denoises a series: it regresses the confounds out, and then
// filters, for which it needs the scan's RepetitionTime. Volumes that are left
// out become NaN, and take no part. The scan's history says what was done.
func (s Strategy) Clean(scan *connectome.Scan, c *Confounds) error {
	if s.filter && scan.RepetitionTime <= 0 {
		return errors.New("it cannot be denoised, since neither its header nor a JSON file beside it gives the RepetitionTime")
	}
	if err := c.checkLength(scan.TimePoints); err != nil {
		return err
	}
	if err := Censor(scan, c); err != nil {
		return err
	}
	if s.scrub {
		out := scrubbed(c, scan.TimePoints)
		leaveOut(scan, func(t int) bool { return out[t] }, "for head motion")
	}
	kept := usableVolumes(scan)
	if len(kept) == 0 {
		return errors.New("none of its volumes is usable")
	}
	design, err := s.design(c, kept)
	if err != nil {
		return err
	}
	basis := orthonormal(design)
	needed := MinFreedom
	if c.Pooled {
		needed /= 3
	}
	if scan.Freedom = len(kept) - len(basis); scan.Freedom < needed {
		return fmt.Errorf("too short to denoise: %d usable volumes less %d regressors leave %d degrees of freedom, and at least %d are needed",
			len(kept), len(design), scan.Freedom, needed)
	}
	var filter *bandPass
	if s.filter {
		filter = newBandPass(kept, scan.RepetitionTime)
	}
	values, signal := scan.Values, make([]float64, len(kept))
	scan.Values = slices.Repeat([]float64{math.NaN()}, len(values))
	for region := range scan.Regions {
		for i, t := range kept {
			signal[i] = values[t*scan.Regions+region]
		}
		if !removeSpan(signal, basis) {
			continue // an empty region must not come out as rounding noise
		}
		if filter != nil {
			filter.apply(signal)
		}
		for i, t := range kept {
			scan.Values[t*scan.Regions+region] = signal[i]
		}
	}
	scan.Preparation.Strategy, scan.Denoised = s.Name, true
	scan.Notes = append(scan.Notes, "denoised by "+s.Name)
	return nil
}

// removeSpan subtracts from x its least-squares fit on an orthonormal basis. It
// reports whether more than rounding error is left.
func removeSpan(x []float64, basis [][]float64) bool {
	const rounding = 1e-11
	before := floats.Norm(x, 2)
	for range 2 { // the second pass removes the rounding error of the first
		for _, unit := range basis {
			floats.AddScaled(x, -floats.Dot(x, unit), unit)
		}
	}
	return floats.Norm(x, 2) > rounding*before
}

// orthonormal turns columns into a basis of their span, in place. A column that adds nothing is dropped.
func orthonormal(columns [][]float64) (basis [][]float64) {
	for _, column := range columns {
		if removeSpan(column, basis) {
			floats.Scale(1/floats.Norm(column, 2), column)
			basis = append(basis, column)
		}
	}
	return basis
}
