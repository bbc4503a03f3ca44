package trainer_test

import (
	"crypto/ed25519"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// scoredCohort returns the test pack and 240 scans: the 120 that it was trained on, then others. The table names no site.
func scoredCohort(t *testing.T) (*modelpack.Pack, ed25519.PrivateKey, *cohort.Cohort) {
	t.Helper()
	signed, owner, study := trainertest.Pack(t)
	pack, err := modelpack.Decode(signed, owner.Public().(ed25519.PublicKey))
	if err != nil {
		t.Fatal(err)
	}
	dir, table := t.TempDir(), "id,diagnosis\n"
	for i := range 240 {
		table += fmt.Sprintf("p%03d,%s\n", i, map[bool]string{true: "autism", false: "control"}[study.Subject(i).Case])
		if err := study.WriteScan(filepath.Join(dir, fmt.Sprintf("p%03d.1D", i)), i); err != nil {
			t.Fatal(err)
		}
	}
	labels := filepath.Join(dir, "labels.csv")
	if err := os.WriteFile(labels, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := cohort.Load(t.Context(), dir, cohort.Options{Labels: labels, Pack: pack})
	if err != nil || len(c.Members) != 240 {
		t.Fatal("not every scan was loaded:", err)
	}
	return pack, owner, c
}

func TestValidationVerdicts(t *testing.T) {
	pack, _, c := scoredCohort(t)
	// A released mean need not be exact.
	random := rand.New(rand.NewPCG(1, 1))
	for i := range pack.Profile.Features.Mean {
		pack.Profile.Features.Mean[i] += float32(random.NormFloat64() * pack.Profile.Spread() / 30)
	}
	swapped := slices.Clone(c.Members[120:])
	for i := range swapped {
		swapped[i].Case = !swapped[i].Case
	}
	for name, test := range map[string]struct {
		members []cohort.Member
		want    trainer.Verdict
	}{
		"new people":       {c.Members[120:], trainer.Works},
		"the training set": {c.Members[:120], trainer.Seen},
		"half of each":     {c.Members[60:180], trainer.Seen},
		"eight people":     {c.Members[120:128], trainer.TooSmall},
		"swapped labels":   {swapped, trainer.Fails},
	} {
		v := trainer.Validate(pack, c.With(test.members))
		if v.Verdict != test.want {
			t.Errorf("%s: %s. %s %q", name, v.Headline(), v.Gist(), v.Cautions())
		}
		calibrated, err := v.Calibrated(1)
		if refuse := test.want == trainer.Seen || test.want == trainer.TooSmall; refuse != (err != nil) {
			t.Errorf("%s: calibrating gave %v", name, err)
		} else if !refuse && calibrated.Record.BeatsChance() != (test.want == trainer.Works) {
			t.Errorf("%s: the copy claims %+v", name, calibrated.Record)
		}
	}
}

func TestACalibratedCopyMendsAShiftAndKeepsTheAUC(t *testing.T) {
	pack, owner, c := scoredCohort(t)
	pack.Calibration.Intercept += 6 // as at a site whose scans all look like cases
	c = c.With(c.Members[120:])
	c.Preparation.Pipeline = "otherprep"
	v := trainer.Validate(pack, c)
	if v.Verdict != trainer.Leans {
		t.Error(v.Headline())
	}
	if blurred, err := v.Calibrated(1); err != nil || !blurred.Validation.Cohort.Approximate {
		t.Fatalf("the cohort is not blurred (error %v)", err)
	}
	v.Public = true
	calibrated, err := v.Calibrated(1)
	if err != nil {
		t.Fatal(err)
	}
	signed, err := calibrated.Encode(owner)
	if err != nil {
		t.Fatal(err)
	}
	if calibrated, err = modelpack.Decode(signed, owner.Public().(ed25519.PublicKey)); err != nil {
		t.Fatal(err)
	}
	before, after := v.Evaluation.Record(), calibrated.Record
	if after.AUC != before.AUC || after.Accuracy < before.Accuracy+0.1 || math.Abs(after.Sensitivity-after.Specificity) > 0.15 {
		t.Errorf("%+v became %+v", before, after)
	}
	if seen := trainer.Validate(calibrated, c).Evaluation.Record(); seen.CalibrationError == after.CalibrationError {
		t.Error("the record is of the calibration that was fitted to these very people")
	}
	card := fmt.Sprint(wording.Card(calibrated))
	if pack.Validation != nil || calibrated.TrainingRecord() != pack.Record || calibrated.ID() == pack.ID() || !strings.Contains(card, "otherprep") {
		t.Errorf("the card is %s", card)
	}
}
