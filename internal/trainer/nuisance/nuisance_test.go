package nuisance_test

import (
	"slices"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A model must not gain from a change that the basis was made to hide.
func TestTheBasisHoldsWhatGlobalSignalRegressionDoes(t *testing.T) {
	study := simulate.New(simulate.Config{Subjects: 60, Regions: 30, Seed: 1})
	for _, asMatrices := range []bool{false, true} {
		c, err := study.Cohort(connectome.Tangent)
		if err != nil {
			t.Fatal(err)
		}
		var connectivities []*connectome.Connectivity
		for i := range c.Members {
			if asMatrices {
				scan, correlations := study.Scan(i), new(mat.SymDense)
				stat.CorrelationMatrix(correlations, mat.NewDense(scan.TimePoints, scan.Regions, scan.Values), nil)
				matrix := &connectome.Scan{Kind: connectome.Matrix, Regions: scan.Regions, Values: mat.DenseCopyOf(correlations).RawMatrix().Data}
				c.Members[i].Connectivity, _ = connectome.Tangent.Connectivity(matrix)
			}
			connectivities = append(connectivities, c.Members[i].Connectivity)
		}
		recipe, _ := connectome.Fit(connectome.Tangent, connectivities)
		sums, err := nuisance.Sums(t.Context(), c.Atlas, recipe, c.Members, 1)
		if err != nil {
			t.Fatal(err)
		}
		extractor, features, change := recipe.NewExtractor(), make([]float32, sums.Cols), make([]float32, sums.Cols)
		for i := 100; i < 160; i++ {
			scan := study.Scan(i)
			for _, sign := range []float32{-1, 1} {
				if err := extractor.Extract(features, scan); err != nil {
					t.Fatal(err)
				}
				kernel.Axpy(change, sign, features)
				for row := range slices.Chunk(scan.Values, scan.Regions) {
					floats.AddConst(-stat.Mean(row, nil), row)
				}
			}
		}
		before := kernel.Dot(change, change)
		nuisance.NewBasis(sums).Remove(change)
		if left := kernel.Dot(change, change) / before; left > 0.2 {
			t.Errorf("as matrices %v: %.2f of the change is left", asMatrices, left)
		}
	}
}

func TestASampleHasTheCohortsShareOfCases(t *testing.T) {
	for _, c := range []struct{ cases, controls, wantCases, wantAll int }{{50, 50, 10, 20}, {10, 90, 2, 20}, {85, 15, 17, 20}, {3, 5, 3, 8}} {
		members := slices.Concat(slices.Repeat([]cohort.Member{{Subject: cohort.Subject{Case: true}}}, c.cases), make([]cohort.Member, c.controls))
		sample := nuisance.Sample(members, 20)
		if all, cases := len(sample), len(slices.DeleteFunc(sample, func(m cohort.Member) bool { return !m.Case })); all != c.wantAll || cases != c.wantCases {
			t.Errorf("%+v: got %d cases of %d", c, cases, all)
		}
	}
}
