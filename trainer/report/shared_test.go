package report_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/report"
	"github.com/boldbox/boldbox/trainer/split"
)

func TestNoKindOfBadInputGetsANameIntoAReport(t *testing.T) {
	const secret = "zq"
	signed, owner, study := trainertest.Pack(t)
	public, _ := owner.Public().(ed25519.PublicKey)
	pack, err := modelpack.Decode(signed, public)
	dir := filepath.Join(t.TempDir(), secret+"folder")
	err = errors.Join(err, os.Mkdir(dir, 0o755))
	file := func(i int, entities string) string {
		return filepath.Join(dir, fmt.Sprintf("sub-%sid%d%s_timeseries.1D", secret, i, entities))
	}
	table := "participant_id,diagnosis,site\n"
	for i := range 40 { // the last have no scan
		table += fmt.Sprintf("sub-%sid%d,%s,%s\n", secret, i, []string{"autism", "control"}[i%2], []string{"east", "west"}[i/2%2])
		if i < 30 {
			err = errors.Join(err, study.WriteScan(file(i, ""), 500+i))
		}
	}
	for i, text := range []string{"", secret + " text\n1 " + secret + "\n", "1 2 3\n4 5 7\n9 1 1\n2 2 5\n", strings.Repeat(strings.Repeat("0 ", 40)+"\n", 60)} {
		err = errors.Join(err, os.WriteFile(file(30+i, ""), []byte(text), 0o644))
	}
	labels := filepath.Join(t.TempDir(), secret+".csv")
	if err := errors.Join(err, os.WriteFile(labels, []byte(table), 0o644),
		study.WriteScan(file(34, ""), 500), study.WriteScan(file(36, ""), 501), // copies, in the same group and in the other
		study.WriteScan(file(99, ""), 600), study.WriteScan(file(1, "_task-"+secret), 601),
	); err != nil {
		t.Fatal(err)
	}
	for _, o := range []cohort.Options{{Labels: labels}, {Labels: labels, Pack: pack}} {
		if o.Pack != nil {
			vector := "# boldbox-recipe=" + secret + "\n" + strings.Repeat("0.1\n", 780)
			if err := os.WriteFile(file(35, ""), []byte(vector), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		c, err := cohort.Load(t.Context(), dir, o)
		if err != nil || len(c.Omissions()) < 6 || !strings.Contains(fmt.Sprint(c.Notes), secret) {
			t.Fatalf("%v, with %+v", err, c)
		}
		r := report.Report{Cohort: c}
		if o.Pack != nil {
			r = report.ForValidation(trainer.Validate(pack, c))
		} else {
			plan, _ := split.Stratified(c.Members, 2, 1)
			if r.Evaluation, err = trainer.Evaluate(t.Context(), c, plan, trainer.Options{Model: trainer.Models()[0]}); err != nil {
				t.Fatal(err)
			}
		}
		if page := written(t, r.WriteHTML); strings.Contains(page, secret) {
			t.Errorf("the report has %q", page[strings.Index(page, secret)-60:][:120])
		}
	}
}
