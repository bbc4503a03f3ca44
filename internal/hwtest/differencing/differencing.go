// Package differencing tries to get a patient's scan from two packs, of which only one was trained on it. Call [Packs].
package differencing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
)

// Limit is the correlation with a patient that no difference may pass.
const Limit = 0.2

// Packs returns, for each part of the packs, the strongest correlation of their difference with a patient's [Views].
func Packs(with, without *modelpack.Pack, views [][]float64) map[string]float64 {
	found := map[string]float64{}
	before := parts(without)
	for name, rows := range parts(with) {
		for i, row := range rows {
			if floats.Dot(row, before[name][i]) < 0 { // a unit or a component may have either sign
				floats.Scale(-1, row)
			}
			found[name] = max(found[name], Correlation(minus(row, before[name][i]), views))
		}
	}
	return found
}

// Views are the forms in which a patient could show: their correlations and features, as they are and less the pack's means.
// Give a pack without noise, since noise that is in both a view and a difference would correlate.
func Views(pack *modelpack.Pack, patient *connectome.Connectivity) ([][]float64, error) {
	correlations, features := make([]float32, len(pack.Network.Centre)), make([]float32, len(pack.Network.Centre))
	patient.Correlations(correlations)
	err := pack.Recipe.NewExtractor().Embed(features, patient)
	centred := minus(widen(features), widen(pack.Profile.Features.Mean))
	deviations := make([]float64, len(centred))
	for i, value := range centred {
		deviations[i] = math.Abs(value) - float64(pack.Profile.Deviations.Mean[i])
	}
	return [][]float64{widen(correlations), minus(widen(correlations), widen(pack.Profile.Correlations.Mean)), widen(features), centred, deviations}, err
}

// Correlation returns the strongest of a difference with any view.
func Correlation(difference []float64, views [][]float64) (strongest float64) {
	for _, view := range views {
		if r := math.Abs(stat.Correlation(difference, view, nil)); r > strongest {
			strongest = r
		}
	}
	return strongest
}

// parts returns whatever a pack has for each edge.
func parts(p *modelpack.Pack) map[string][][]float64 {
	all := map[string][][]float64{
		"mean correlations": {widen(p.Profile.Correlations.Mean)}, "mean features": {widen(p.Profile.Features.Mean)},
		"mean deviations": {widen(p.Profile.Deviations.Mean)}, "centre": {widen(p.Network.Centre)},
	}
	if n := p.Recipe.Regions; len(p.Recipe.Whitener) > 0 {
		whitener, reference := mat.NewDense(n, n, widen(p.Recipe.Whitener)), new(mat.Dense)
		reference.Mul(whitener, whitener)
		_ = reference.Inverse(reference) // a valid recipe's is positive definite
		all["whitener"], all["reference"] = [][]float64{lower(whitener)}, [][]float64{lower(reference)}
	}
	if len(p.Network.Filters) == 0 {
		rows := weights(p.Network.Layers[0])
		all["weights"], all["the weights' first component"] = rows, [][]float64{firstComponent(rows)}
	}
	return all
}

// weights gives each row a length of 1, as an attacker would to undo the int8 scales.
func weights(layer kernel.Dense) (rows [][]float64) {
	for levels := range slices.Chunk(layer.Weights, layer.Inputs) {
		row := widen(levels)
		floats.Scale(1/max(floats.Norm(row, 2), 1), row)
		rows = append(rows, row)
	}
	return rows
}

// firstComponent averages away what is not common to the rows.
func firstComponent(rows [][]float64) []float64 {
	var svd mat.SVD
	var v mat.Dense
	svd.Factorize(mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...)), mat.SVDThinV)
	svd.VTo(&v)
	return mat.Col(nil, 0, &v)
}

func lower(m *mat.Dense) (edges []float64) {
	for i := range m.RawMatrix().Rows {
		edges = append(edges, m.RawRowView(i)[:i]...)
	}
	return edges
}

func minus(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }

func widen[S ~[]T, T float32 | int8](values S) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}
