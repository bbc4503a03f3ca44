package nn

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
)

const testRegions = 9

var small = map[string]Architecture{
	"linear": {},
	"dense":  {Hidden: []Hidden{{12, 0}, {7, 0.01}, {5, 0}}, Dropout: 0.4},
	"rows":   {Filters: 6, MaxHeight: 3, Dropout: 0.5},
}

// separable returns examples whose first few features carry the group.
func separable(count, regions int, seed uint64) []Example {
	random := rand.New(rand.NewPCG(seed, 0))
	examples := make([]Example, count)
	for i := range examples {
		examples[i] = Example{make([]float32, connectome.Edges(regions)), float64(i % 2)}
		for j := range examples[i].Features {
			examples[i].Features[j] = float32(0.3 + random.NormFloat64())
			if j < 10 {
				examples[i].Features[j] += float32(1.5 * examples[i].Target)
			}
		}
	}
	return examples
}

func trained(t *testing.T, arch Architecture, regions, epochs int) *Net {
	t.Helper()
	examples := separable(200, regions, 1)
	trainer := NewTrainer(New(arch, FitInput(regions, examples), 1), 0.01, 16, 1)
	for epoch := range epochs {
		if epoch == 1 {
			trainer.Net.Prune()
		}
		if _, err := trainer.Epoch(t.Context(), examples, epoch > 0); err != nil {
			t.Fatal(err)
		}
	}
	return trainer.Net
}

// lossAndGradient uses the same dropout each time, and leaves the ranges alone.
func lossAndGradient(net *Net, batch []Example, arithmetic Arithmetic) (float64, []float32) {
	ranges := slices.Clone(net.Ranges)
	defer func() { copy(net.Ranges, ranges) }()
	p := pass{arithmetic, rand.New(rand.NewPCG(5, 5))}
	logits := net.forward(batch, p)
	var score Score
	for i, example := range batch {
		score.add(margin(logits.Row(i)), example.Target, 1/float64(len(batch)))
	}
	for _, layer := range net.layers {
		for _, weight := range layer.values {
			score.Loss += float64(layer.l1) * math.Abs(float64(weight))
		}
	}
	gradient := make([]float32, len(net.Parameters))
	net.backward(new(Trainer).lossGradient(logits, batch), p, addingTo(gradient))
	return score.Loss, gradient
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for name, arch := range small {
		t.Run(name, func(t *testing.T) {
			net, batch := trained(t, arch, testRegions, 1), separable(5, testRegions, 2)
			loss, gradient := lossAndGradient(net, batch, Float)
			const step = 1e-3
			kinks := 0
			for i, value := range net.Parameters {
				net.Parameters[i] = value + step
				above, _ := lossAndGradient(net, batch, Float)
				net.Parameters[i] = value - step
				below, _ := lossAndGradient(net, batch, Float)
				net.Parameters[i] = value
				if math.Abs(above+below-2*loss) > 2e-6 {
					kinks++ // a ReLU or a maximum switched inside the step
				} else if numeric := (above - below) / (2 * step); math.Abs(numeric-float64(gradient[i])) > 1.2e-3 {
					t.Errorf("parameter %d: gradient %g, by differences %g", i, gradient[i], numeric)
				}
			}
			if kinks > len(gradient)/20 {
				t.Errorf("%d of %d parameters could not be checked", kinks, len(gradient))
			}
		})
	}
}

func TestStraightThroughGradientFollowsTheFloatOne(t *testing.T) {
	for name, arch := range small {
		net, batch := trained(t, arch, testRegions, 2), separable(64, testRegions, 2)
		_, exact := lossAndGradient(net, batch, Float)
		_, estimate := lossAndGradient(net, batch, Quantised)
		var gap, size float64
		for i := range exact {
			gap += math.Pow(float64(exact[i]-estimate[i]), 2)
			size += math.Pow(float64(exact[i]), 2)
		}
		if relative := math.Sqrt(gap / size); relative == 0 || relative > 0.35 {
			t.Errorf("%s: the gradients differ by %.3f of their size", name, relative)
		}
	}
}

func TestQuantisedPassAgreesWithTheExportedNetwork(t *testing.T) {
	for name, arch := range small {
		net, examples := trained(t, arch, testRegions, 8), separable(500, testRegions, 3)
		exported, err := net.Export()
		if err != nil {
			t.Fatal(err)
		}
		runner, margins, ties := exported.NewRunner(), net.Margins(examples, Quantised), 0
		for i, want := range margins {
			gap := math.Abs(exported.Margin(runner.Run(examples[i].Features)) - want)
			if gap > 1e-5 {
				ties++ // float32 and fixed point round a near tie to different sides
			}
			if gap > 0.1 {
				t.Errorf("%s: example %d is off by %g", name, i, gap)
			}
		}
		if ties > 2 {
			t.Errorf("%s: %d of %d margins differ", name, ties, len(margins))
		}
		if accuracy := ScoreMargins(margins, examples).Accuracy; accuracy < 0.85 {
			t.Errorf("%s: accuracy on new examples is %.2f", name, accuracy)
		}
	}
}

func TestPublishedSizes(t *testing.T) {
	input := func(regions int) Input { return NewInput(regions, make([]float32, connectome.Edges(regions)), 1) }
	if got := len(New(RowCNN(), input(392), 1).Parameters); got != 4_398_802 {
		t.Errorf("rowcnn has %d parameters", got)
	}
	if got, want := len(New(QCNN(), input(200), 1).Parameters), 19901*128+129*64+65*32+33*16+17*16+17*8+9*8+9*2; got != want {
		t.Errorf("qcnn has %d parameters, want %d", got, want)
	}
}

func TestWeightsDoNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, arch := range []Architecture{QCNN(), PrunedQCNN(), small["rows"]} {
		runtime.GOMAXPROCS(1)
		alone := trained(t, arch, 80, 2)
		runtime.GOMAXPROCS(4)
		if !slices.Equal(alone.Parameters, trained(t, arch, 80, 2).Parameters) {
			t.Errorf("%+v differs between one core and four", arch)
		}
	}
}

func TestWideLayersCannotOverflow(t *testing.T) {
	const regions = 1000
	edges := connectome.Edges(regions)
	net := New(Architecture{}, NewInput(regions, make([]float32, edges), 1), 1)
	net.SetLinear(slices.Repeat([]float32{1e-3}, edges), 0)
	exported, err := net.Export()
	if err != nil {
		t.Fatal(err)
	}
	got := exported.Margin(exported.NewRunner().Run(slices.Repeat([]float32{inputReach}, edges)))
	if want := 1e-3 * inputReach * float64(edges); math.Abs(got/want-1) > 0.02 {
		t.Errorf("margin at full scale is %g, want %g", got, want)
	}
}

func TestSaliencyIsTheGradientOfTheMargin(t *testing.T) {
	for name, arch := range small {
		net := trained(t, arch, testRegions, 3)
		exported, err := net.Export()
		if err != nil {
			t.Fatal(err)
		}
		runner, near := exported.NewRunner(), 0
		for _, example := range separable(20, testRegions, 4) {
			runner.Run(example.Features)
			var gap, size float64
			for i, slope := range runner.Gradient() {
				const step = 1e-2
				moved := Example{Features: slices.Clone(example.Features)}
				moved.Features[i] += step
				margins := net.Margins([]Example{example, moved}, Float)
				numeric := (margins[1] - margins[0]) / step
				gap, size = gap+math.Pow(numeric-float64(slope), 2), size+numeric*numeric
			}
			if gap < 0.15*0.15*size {
				near++
			}
		}
		// Rounding switches a ReLU or a maximum for some examples.
		if near < 12 {
			t.Errorf("%s: the gradient is right for %d of 20 examples", name, near)
		}
	}
}

func TestAStepLeavesTheWeightsRounded(t *testing.T) {
	for name, arch := range small {
		net, batch := trained(t, arch, testRegions, 1), separable(16, testRegions, 2)
		trainer := NewTrainer(net, 1e-3, len(batch), 1)
		for range 5 {
			p := pass{Quantised, trainer.random}
			trainer.step(trainer.lossGradient(net.forward(batch, p), batch), p)
		}
		for _, block := range net.blocks {
			for output, step := range block.steps {
				want := make([]int8, block.inputs)
				kernel.Quantize(want, block.row(output), 1/step, 0, -127)
				if largest := kernel.MaxAbs(block.row(output)); !slices.Equal(block.levelRow(output), want) || magnitude(127*step-largest) > 1.5e-3 {
					t.Fatalf("%s: levels %v of step %v, want %v up to %v", name, block.levelRow(output), step, want, largest)
				}
			}
		}
	}
}

func TestDroppedFiltersLeaveTheOthersAlone(t *testing.T) {
	for _, arithmetic := range []Arithmetic{Float, Quantised} {
		net, batch := trained(t, small["rows"], testRegions, 2), separable(8, testRegions, 2)
		net.Margins(batch, arithmetic)
		want := slices.Clone(net.filters.responses.Data)
		net.dropout.draw(len(want), pass{random: rand.New(rand.NewPCG(1, 1))})
		net.filters.forward(&net.batch, pass{arithmetic: arithmetic})
		for i, got := range net.filters.responses.Data {
			if !net.dropout.keeps(i) {
				want[i] = 0
			}
			if magnitude(got-want[i]) > 1e-5 {
				t.Fatalf("response %d is %v, want %v", i, got, want[i])
			}
		}
	}
}
