package trainer

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/internal/ridge"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
)

// innerFolds is the cross-validation inside a training fold that tunes and calibrates.
const innerFolds = 5

// penalties are shares of a centred feature vector's mean squared norm.
var penalties = []float64{0.1, 0.5, 2.5}

// A linear model has a margin of direction·features + bias.
type linear struct {
	direction []float32
	bias      float32
	// heldOut has each subject's margin from the inner fold that left it out.
	heldOut []float64
	// largestTerm is the length of the most that one subject adds to direction.
	largestTerm float64
}

// learnCompact solves its float warm-up exactly, as a blend of ridge
// regressions that are deaf to preparation, and then trains the int8 network to agree with that.
func learnCompact(ctx context.Context, t *trainingSet) (*fitResult, error) {
	size := nuisance.SampleSize
	if t.inFold {
		size = nuisance.FoldSampleSize
	}
	sums, err := nuisance.Sums(ctx, t.atlas, t.recipe, nuisance.Sample(t.members, size), t.Seed)
	if err != nil {
		return nil, err
	}
	t.report(0.5)
	basis := nuisance.NewBasis(sums)
	var models []linear
	var candidates []Candidate
	if basis.Without(t.features, func() { models, candidates, err = t.fitRidges(ctx) }); err != nil {
		return nil, err
	}
	t.report(0.9)
	tested, _ := comparableSubjects(subjectsOf(t.members))
	for i := range models {
		models[i].heldOut = split.Pick(models[i].heldOut, tested)
	}
	truth := split.Pick(targets(t.examples), tested)
	blended := blend(models, candidates, truth)
	basis.Remove(blended.direction)
	input := t.input()
	bias := blended.bias + kernel.Dot(blended.direction, input.Centre)
	noise := t.noise.ForSum("weights", blended.direction, blended.largestTerm)
	basis.Remove(noise)
	kernel.Axpy(blended.direction, 1, noise)
	for i, row := range tested { // so that the calibration allows for the noise
		blended.heldOut[i] += float64(kernel.Dot(noise, t.features.Row(row)) - kernel.Dot(noise, input.Centre))
	}
	net := nn.New(*t.Model.Network, input, t.Seed)
	net.SetLinear(blended.direction, bias)
	if t.precision().quantised() {
		if err := t.adaptToQuantisation(ctx, net); err != nil {
			return nil, err
		}
	}
	trained, err := finish(net, t.Options)
	return &fitResult{trained, blended.heldOut, truth, History{Candidates: candidates}}, err
}

// fitRidges fits every prior at every penalty, on each inner fold and on all subjects.
func (t *trainingSet) fitRidges(ctx context.Context) ([]linear, []Candidate, error) {
	plan, err := split.ForNewSite(t.members, innerFolds, MinGroupSize, t.Seed)
	if err != nil {
		return nil, nil, err
	}
	everyone, signs := make([]int, len(t.examples)), make([]float32, len(t.examples))
	mix := mixOf(subjectsOf(t.members))
	withinSites := mix.uneven()
	for i, example := range t.examples {
		everyone[i], signs[i] = i, float32(2*example.Target-1)
		if withinSites { // so that telling sites apart earns nothing
			signs[i] = float32(2 * (example.Target - mix.caseShare(t.members[i].Site)))
		}
	}
	// Each fit is moved to a mean of zero, or its margins would carry its own fold's share of cases.
	level := func(rows []int) (mean float32) {
		for _, row := range rows {
			mean += signs[row] / float32(len(rows))
		}
		return mean
	}
	mean, spread := moments(t.features)
	var lengths [][]float64
	var problems []ridge.Problem
	var candidates []Candidate
	for _, prior := range priors(spread) {
		lengths = append(lengths, prior.lengths(t.features, mean))
		problem := ridge.Problem{Rows: everyone, Variance: prior.variance}
		for _, share := range penalties {
			problem.Penalties = append(problem.Penalties, share*float64(max(kernel.Dot(spread, prior.variance), 1e-12)))
			candidates = append(candidates, Candidate{Name: fmt.Sprintf("%s, penalty %g", prior.name, share)})
		}
		problems = append(problems, problem)
		for _, fold := range plan.Folds {
			problem.Rows, problem.FittedOnly = fold.Train, true
			problems = append(problems, problem)
		}
	}
	solutions, err := ridge.Solve(ctx, t.features, signs, problems, 0.02)
	if err != nil {
		return nil, nil, err
	}
	models := make([]linear, len(candidates))
	for i := range models {
		own, penalty := solutions[i/len(penalties)*(len(plan.Folds)+1):], i%len(penalties)
		models[i] = linear{own[0][penalty].Weights, own[0][penalty].Bias - level(everyone), make([]float64, len(everyone)), 0}
		whole := problems[i/len(penalties)*(len(plan.Folds)+1)]
		for row, fitted := range own[0][penalty].Fitted {
			dual := (float64(signs[row]) - fitted) / whole.Penalties[penalty]
			models[i].largestTerm = max(models[i].largestTerm, math.Abs(dual)*lengths[i/len(penalties)][row])
		}
		for k, fold := range plan.Folds {
			offset := float64(level(fold.Train))
			for _, row := range fold.Test {
				models[i].heldOut[row] = own[k+1][penalty].Fitted[row] - offset
			}
		}
	}
	return models, candidates, nil
}

// blend averages the models, each by the evidence of its held-out margins, and
// fills in the candidates' figures. Averaging is steadier than picking a winner.
func blend(models []linear, candidates []Candidate, targets []float64) linear {
	evidence := make([]float64, len(models))
	for i, model := range models {
		if r := stat.Correlation(model.heldOut, targets, nil); r > 0 {
			// Half the Gaussian log-likelihood, since the inner folds share subjects.
			evidence[i] = -float64(len(targets)) / 4 * math.Log1p(-min(r*r, 0.999))
		}
		candidates[i].AUC = metrics.AUC(outcomes(model.heldOut, targets))
	}
	total := floats.LogSumExp(evidence)
	blended := linear{direction: make([]float32, len(models[0].direction)), heldOut: make([]float64, len(targets))}
	for i, model := range models {
		candidates[i].Weight = math.Exp(evidence[i] - total)
		gain := candidates[i].Weight
		if spread := stat.StdDev(model.heldOut, nil); spread > 1e-9 {
			gain /= spread
		}
		kernel.Axpy(blended.direction, float32(gain), model.direction)
		blended.largestTerm += gain * model.largestTerm
		blended.bias += float32(gain) * model.bias
		floats.AddScaled(blended.heldOut, gain, model.heldOut)
	}
	return blended
}

func outcomes(scores, targets []float64) []metrics.Outcome {
	paired := make([]metrics.Outcome, len(scores))
	for i, score := range scores {
		paired[i] = metrics.Outcome{Probability: score, Case: targets[i] > 0.5}
	}
	return paired
}

const adaptationEpochs = 2

// adaptToQuantisation takes the float network as its teacher, so that rounding
// is all there is to learn and the regularisation is not undone.
func (t *trainingSet) adaptToQuantisation(ctx context.Context, net *nn.Net) error {
	examples := unlabelled(t.features)
	for i, margin := range net.Margins(examples, nn.Float) {
		examples[i].Target = 1 / (1 + math.Exp(-margin))
	}
	weights := net.Parameters[:t.features.Cols]
	step := float64(kernel.MaxAbs(weights)) / 127
	trainer := nn.NewTrainer(net, float32(cmp.Or(t.Rate, step/200)), net.BatchUpTo(64), t.Seed)
	for range cmp.Or(t.Epochs, adaptationEpochs) {
		if _, err := trainer.Epoch(ctx, examples, nn.Quantised); err != nil {
			return err
		}
	}
	return nil
}
