package trainer_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/differencing"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func addedPatient(t *testing.T, c *cohort.Cohort, patient int, o trainer.Options) map[string]float64 {
	t.Helper()
	others := c.With(slices.Delete(slices.Clone(c.Members), patient, patient+1))
	views, err := differencing.Views(signedPack(t, others, trainer.Options{Public: true}), c.Members[patient].Connectivity)
	if err != nil {
		t.Fatal(err)
	}
	return differencing.Packs(signedPack(t, c, o), signedPack(t, others, o), views)
}

func TestTwoPacksDoNotGiveAwayTheOnePatientBetweenThem(t *testing.T) {
	for _, model := range trainer.Models() {
		if model.Packable() != nil {
			continue
		}
		t.Run(model.Name, func(t *testing.T) {
			t.Parallel()
			c, err := simulate.New(simulate.Config{Subjects: 41, Sites: 2, Regions: 60, Seed: 4}).Cohort(model.Features)
			if err != nil {
				t.Fatal(err)
			}
			o := trainer.Options{Model: model, Epochs: 2}
			for part, r := range addedPatient(t, c, 40, o) {
				if r > differencing.Limit {
					t.Errorf("the difference in %s correlates with the patient at %.2f", part, r)
				}
			}
			o.Public = true
			exact := addedPatient(t, c, 40, o)
			if exact["mean correlations"] < 0.99 || model.Linear() && exact["weights"] < 0.3 {
				t.Errorf("without noise the test should find the patient, and finds %.2v", exact)
			}
		})
	}
}

func TestRealPacksDoNotGiveAwayAPatient(t *testing.T) {
	c, err := cohort.Load(t.Context(), need.ABIDE(t, "Outputs/cpac/filt_noglobal/rois_aal"), cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv")})
	if err != nil {
		t.Fatal(err)
	}
	c = c.With(slices.DeleteFunc(c.Members, func(m cohort.Member) bool { return m.Site != "USM" }))
	qcnn, _ := trainer.FindModel("qcnn")
	for patient, o := range map[int]trainer.Options{0: {}, 20: {}, 40: {Public: true}, 60: {Model: qcnn, Epochs: 10}} {
		found := addedPatient(t, c, patient, o)
		t.Logf("%s, public %v: %.2f", o.Model.Name, o.Public, slices.Sorted(maps.Values(found)))
		if strongest := slices.Max(slices.Collect(maps.Values(found))); strongest > differencing.Limit != o.Public {
			t.Errorf("patient %d, public %v: %v", patient, o.Public, found)
		}
	}
}

func TestBlurredTrainingIsRepeatableAndNamesNoSmallSite(t *testing.T) {
	c := study(t, simulate.Config{Subjects: 90, Sites: 2, Effect: 3}, func(i int, m *cohort.Member) bool {
		if i < 9 {
			m.Site = "small"
		}
		if i == 0 {
			m.Age = 93
		}
		return true
	})
	pack := signedPack(t, c, trainer.Options{})
	if again := signedPack(t, c, trainer.Options{}); again.ID() != pack.ID() {
		t.Errorf("the same cohort gave packs %s and %s", pack.ID(), again.ID())
	}
	who := pack.Cohort
	if !who.Approximate || len(who.Sites) != 2 || who.Ages.Max >= 93 || who.Ages.Max%5 != 0 || max(who.Subjects-90, 90-who.Subjects) > 12 {
		t.Errorf("got %+v", who)
	}
	if exact := signedPack(t, c, trainer.Options{Public: true}); !exact.Public || !reflect.DeepEqual(exact.Cohort, trainer.Describe(c)) {
		t.Errorf("a public cohort is described as %+v", exact.Cohort)
	}
}

// Someone who holds both packs should guess an added patient's group little better than a coin.
func TestCountsDoNotTellAnAddedPatientsGroup(t *testing.T) {
	c, right := study(t, simulate.Config{Subjects: 240}, everyone), 0
	describe := func(members []cohort.Member) modelpack.Cohort {
		return blur.For(members).Cohort(trainer.Describe(c.With(members)))
	}
	for added := 40; added < 240; added++ {
		before, after := describe(c.Members[added-40:added]), describe(c.Members[added-40:added+1])
		if cases, all := after.Cases-before.Cases, after.Subjects-before.Subjects; cases > all-cases == c.Members[added].Case {
			right++
		}
	}
	if right > 140 {
		t.Errorf("right for %d of 200", right)
	}
}
