package ridge_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/internal/ridge"
)

func TestSolutionsAreStationary(t *testing.T) {
	testSolutions(t, 60, 2300)
	testSolutions(t, 12, 140_000) // several strips in each part
}

func testSolutions(t *testing.T, subjects, width int) {
	random := rand.New(rand.NewPCG(1, 1))
	features, targets, variance := kernel.NewMatrix(subjects, width, nil), make([]float32, subjects), make([]float32, width)
	for i := range features.Data {
		features.Data[i] = float32(1 + random.NormFloat64())
		targets[i%subjects], variance[i%width] = float32(random.IntN(2)), 0.1+random.Float32()
	}
	problems := []ridge.Problem{
		{Rows: random.Perm(subjects), Penalties: []float64{300, 1000, 1e5}},
		{Rows: random.Perm(subjects)[:2*subjects/3], Penalties: []float64{2000, 9000}, Variance: variance},
	}
	for _, problem := range problems {
		floats.Scale(float64(width)/2300, problem.Penalties)
	}
	solutions, err := ridge.Solve(t.Context(), features, targets, problems, 1e-6)
	if err != nil {
		t.Fatal(err)
	}
	for i, problem := range problems {
		for j, penalty := range problem.Penalties {
			wantStationary(t, features, targets, problem, penalty, solutions[i][j])
		}
	}
}

func wantStationary(t *testing.T, features kernel.Matrix, targets []float32, problem ridge.Problem, penalty float64, solution ridge.Solution) {
	for row := range features.Rows {
		if want := kernel.Dot(solution.Weights, features.Row(row)) + solution.Bias; math.Abs(solution.Fitted[row]-float64(want)) > 1e-4 {
			t.Errorf("penalty %g, row %d: fitted %g, but the weights give %g", penalty, row, solution.Fitted[row], want)
		}
	}
	gradient, slope := make([]float32, features.Cols), 0.0
	for _, row := range problem.Rows {
		miss := solution.Fitted[row] - float64(targets[row])
		kernel.Axpy(gradient, float32(miss), features.Row(row))
		slope += miss
	}
	for j, weight := range solution.Weights {
		if problem.Variance != nil {
			weight /= problem.Variance[j]
		}
		gradient[j] += float32(penalty) * weight
	}
	if steepest := kernel.MaxAbs(gradient); steepest > 1e-3 || math.Abs(slope) > 1e-3 {
		t.Errorf("penalty %g: the gradient is %g in the weights and %g in the bias", penalty, steepest, slope)
	}
}
