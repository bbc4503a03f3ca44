package trainer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/internal/baseline"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
)

// MaxPermutations bounds the memory of a test, which keeps a probability for each scan and shuffle.
const MaxPermutations = 10_000

// A PermutationTest sets an evaluation's AUC beside those of the same model on shuffled diagnoses.
type PermutationTest struct {
	AUC float64
	// Shuffled has the AUC of each shuffle.
	Shuffled []float64
	// Movable counts the people whose diagnosis a shuffle could change, of all the People.
	Movable, People int
}

// AsGood counts the shuffles whose AUC is at least the real one.
func (t *PermutationTest) AsGood() (k int) {
	for _, auc := range t.Shuffled {
		if auc >= t.AUC {
			k++
		}
	}
	return k
}

// P is the p-value. The real diagnoses count as one more shuffle, so it is never zero.
func (t *PermutationTest) P() float64 { return float64(1+t.AsGood()) / float64(1+len(t.Shuffled)) }

// CheckPermutations is nil if [Evaluation.Permute] can run that many shuffles.
func CheckPermutations(c *cohort.Cohort, plan split.Plan, count int) error {
	if count < 1 || count > MaxPermutations {
		return fmt.Errorf("a permutation test takes 1 to %d permutations, not %d", MaxPermutations, count)
	}
	if len(exchangeable(c.Members, plan)) == 0 {
		return errors.New("no diagnosis can be shuffled, since no site has both groups in one fold: use fewer folds, or include both groups at each site")
	}
	return nil
}

// Permute fits and tests the model again on count shuffles of the diagnoses, and sets
// e.Permutation. It must be given the cohort, plan and options that [Evaluate] was.
// Each fold's features, and their dot products, are made once for all the shuffles.
func (e *Evaluation) Permute(ctx context.Context, c *cohort.Cohort, plan split.Plan, o Options, count int) error {
	if err := CheckPermutations(c, plan, count); err != nil {
		return err
	}
	blocks, random := exchangeable(c.Members, plan), rand.New(rand.NewPCG(o.Seed, 11))
	shuffles := make([]shuffle, count)
	for i := range shuffles {
		shuffles[i].cases = shuffled(c.Members, blocks, random)
	}
	room, release := roomForFeatures(c)
	defer release()
	gram, err := commonGram(ctx, c, o.Model, room)
	if err != nil {
		return err
	}
	o.inFold = true
	var tested []int
	for i, fold := range plan.Folds {
		share := 1 / float64(len(plan.Folds))
		if err := permuteFold(ctx, c, fold, o.within(float64(i)*share, float64(i+1)*share), room, gram, shuffles); err != nil {
			return fmt.Errorf("fold %s, with shuffled diagnoses: %w", fold.Name, err)
		}
		tested = append(tested, fold.Test...)
	}
	test := &PermutationTest{AUC: metrics.AUC(Outcomes(e.Predictions)), People: Describe(c).Subjects, Movable: len(slices.Concat(blocks...))}
	for _, s := range shuffles {
		paired := make([]metrics.Outcome, len(tested))
		for i, member := range tested {
			paired[i] = metrics.Outcome{Probability: s.probabilities[i], Case: s.cases[member]}
		}
		test.Shuffled = append(test.Shuffled, metrics.AUC(paired))
	}
	e.Permutation = test
	return nil
}

// A shuffle has a diagnosis for each member, and a probability for each scan tested so far.
type shuffle struct {
	cases         []bool
	probabilities []float64
}

func permuteFold(ctx context.Context, c *cohort.Cohort, fold split.Fold, o Options, room, gram kernel.Matrix, shuffles []shuffle) error {
	set, err := newTrainingSet(ctx, c.With(split.Pick(c.Members, fold.Train)), o, kernel.NewMatrix(len(fold.Train), room.Cols, room.Data), among(gram, fold.Train))
	if err == nil && o.Model.pairwise && set.gram.Rows == 0 {
		set.gram, err = baseline.Gram(ctx, set.features)
	}
	if err != nil {
		return err
	}
	tested := kernel.NewMatrix(len(fold.Test), room.Cols, room.Data[len(set.features.Data):])
	if err := embed(ctx, tested, set.recipe, split.Pick(c.Members, fold.Test)); err != nil {
		return err
	}
	for i := range shuffles {
		if err := ctx.Err(); err != nil {
			return err
		}
		t := *set
		t.Options = o.within(float64(i)/float64(len(shuffles)), float64(i+1)/float64(len(shuffles)))
		t.noise = set.noise.With(fmt.Append(nil, "shuffle ", i)) // other diagnoses get fresh noise
		for row, member := range fold.Train {
			t.members[row].Case = shuffles[i].cases[member]
		}
		t.examples = Examples(t.features, t.members)
		fitted, err := t.fit(ctx)
		if err != nil {
			return err
		}
		shuffles[i].probabilities = append(shuffles[i].probabilities, fitted.calibrated(fitted.classifier.Margins(tested))...)
	}
	return nil
}

// A person lists their scans among the members.
type person = []int

// exchangeable returns the blocks of people who may swap diagnoses: those of one site
// and one fold. The site keeps a site's share of cases from passing for a signal. The fold
// keeps each shuffle as evenly stratified as the real diagnoses are, or shuffles would
// score too low and p would be too small. A block of one group is left out.
func exchangeable(members []cohort.Member, plan split.Plan) (blocks [][]person) {
	type place struct {
		site string
		fold int // zero if never tested
	}
	foldOf, index := make([]int, len(members)), map[place]int{}
	for i, fold := range plan.Folds {
		for _, member := range fold.Test {
			foldOf[member] = i + 1
		}
	}
	for _, scans := range split.People(members) {
		first := members[scans[0]]
		if slices.ContainsFunc(scans, func(i int) bool { return members[i].Case != first.Case }) {
			continue // near copies of a scan, under different diagnoses
		}
		where := place{first.Site, foldOf[scans[0]]}
		if _, seen := index[where]; !seen {
			index[where], blocks = len(blocks), append(blocks, nil)
		}
		blocks[index[where]] = append(blocks[index[where]], scans)
	}
	return slices.DeleteFunc(blocks, func(block []person) bool {
		return !slices.ContainsFunc(block, func(p person) bool { return members[p[0]].Case != members[block[0][0]].Case })
	})
}

// shuffled returns each member's diagnosis after a shuffle within the blocks.
func shuffled(members []cohort.Member, blocks [][]person, random *rand.Rand) []bool {
	cases := make([]bool, len(members))
	for i, member := range members {
		cases[i] = member.Case
	}
	for _, block := range blocks {
		for to, from := range random.Perm(len(block)) {
			for _, scan := range block[to] {
				cases[scan] = members[block[from][0]].Case
			}
		}
	}
	return cases
}
