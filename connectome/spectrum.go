package connectome

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

// A matrix does not say how it was made, but its eigenvalues do.
const (
	// Partial correlations have none above 2, while a brain's first grows with its regions.
	partialFirst, firstPerRegion = 2, 1.0 / 60
	// Rounding and missing values make slightly negative ones, and mild shrinkage lifts them all.
	lowestLast, highestLast = -0.3, 0.35
	// A filter leaves fewer independent signals than volumes. Three minutes at 0.01 to 0.1 Hz leave over 30.
	fewestSignals, weakestSignal = 27, 0.01
	// Each regressor takes one from the rank, so a sound scan of 78 volumes may have only 46.
	leastRank = 43
	// An atlas of fewer regions may have few signals, or only strong ones, in a sound scan.
	fewestToCount = 64
)

// checkSpectrum refuses a matrix that is not the Pearson correlations of a long enough scan.
func checkSpectrum(correlations []float32, regions int) error {
	const remedy = "give the time series, or its Pearson correlations"
	values, err := eigenvalues(correlations, regions)
	n := len(values)
	if err != nil || n < fewestToJudge {
		return err
	}
	first, last := values[0], values[n-1]
	switch {
	case first < partialFirst+firstPerRegion*float64(n):
		return errors.New("its correlations are too weak for a brain's, as partial correlations, a precision matrix or noise are: " + remedy)
	case last < lowestLast:
		return errors.New("no time series could have these correlations, so they may be thresholded, partial or transformed: " + remedy)
	case last > highestLast && n >= fewestToCount:
		return errors.New("its correlations are heavily shrunk or regularised, or come from a precision matrix: " + remedy)
	}
	for i := range values {
		values[i] -= max(last, 0) // undoes shrinkage
	}
	// T volumes give T−1 eigenvalues, and then a sudden drop to rounding error.
	for rank := 1; rank < min(leastRank, n-fewestToJudge/2); rank++ {
		if before, after := values[rank-1], values[rank]; after < 0.2 && before > min(max(0.03, 4*after), max(0.005, 8*after)) {
			return tooFewSignals(rank)
		}
	}
	signals := slices.IndexFunc(values, func(v float64) bool { return v < max(weakestSignal, -last) })
	if n >= fewestToCount && signals < fewestSignals {
		return tooFewSignals(signals)
	}
	return nil
}

func tooFewSignals(signals int) error {
	return fmt.Errorf("too few time points: the matrix holds only %d independent signals, as one from under %d volumes does", signals, MinTimePoints)
}

// eigenvalues returns those of the regions that have signal, the largest first.
func eigenvalues(correlations []float32, regions int) ([]float64, error) {
	whole := kernel.NewMatrix(regions, regions, nil)
	shrink(whole, correlations, 0)
	var kept []int
	for i := range regions {
		if row := whole.Row(i); kernel.Dot(row, row) > 1 {
			kept = append(kept, i)
		}
	}
	if len(kept) == 0 {
		return nil, nil
	}
	matrix := mat.NewSymDense(len(kept), nil)
	for i, region := range kept {
		for j, other := range kept[:i+1] {
			matrix.SetSym(i, j, float64(whole.Row(region)[other]))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(matrix, false) {
		return nil, errors.New("the matrix has no eigenvalues")
	}
	values := eigen.Values(nil)
	slices.Reverse(values)
	return values, nil
}
