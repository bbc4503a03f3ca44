package appliance

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/internal/appliance/sticktest"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
)

func TestAValidationFolderGetsAReportAndNoResults(t *testing.T) {
	c, _ := fixture(t)
	_, _, study := trainertest.Pack(t)
	const first, last = 120, 180 // whom the pack has not seen
	table := "id,dx\nsecretcut,ASD\n"
	for i := first; i < last; i++ {
		table += fmt.Sprintf("secret%d,%s\n", i, map[bool]string{true: "ASD", false: "TD"}[study.Subject(i).Case])
	}
	dir := sticktest.With(t, map[string]string{"Validation/labels.csv": table, "Validation/secretcut.1D": "1 2 3\n4 5 6\n7"})
	for i := first; i < last; i++ {
		if err := study.WriteScan(filepath.Join(dir, fmt.Sprintf("Validation/secret%d.1D", i)), i); err != nil {
			t.Fatal(err)
		}
	}
	// A pack for another target, which the table does not fit.
	other := *c.Packs[0]
	other.Name, other.Target = "other", "ADHD"
	var logged strings.Builder
	c.Packs, c.Sticks, c.Log = append(c.Packs, &other), stick.Folder(dir), log.New(&logged, "", 0)
	o := must(RunOnce(t.Context(), c))
	notices := fmt.Sprint(o.Notices())
	for _, want := range []string{"The pack beats chance on this cohort", "On 60 subjects", "validation-0001.pdf", "other was not validated"} {
		if !strings.Contains(notices, want) {
			t.Errorf("%s lacks %q", notices, want)
		}
	}
	saved := must(filepath.Glob(filepath.Join(dir, "boldbox-results", "*")))
	if len(o.Rows) > 0 || !o.Unmounted || len(saved) != 1 || !strings.HasPrefix(string(must(os.ReadFile(saved[0]))), "%PDF") {
		t.Errorf("saved %v, and gave %+v", saved, o)
	}

	c.Sticks = stick.Folder(sticktest.With(t, map[string]string{"validation/secret.1D": "1 2\n3 4\n"}))
	if o, err := RunOnce(t.Context(), c); err == nil || len(o.Rows) > 0 || !strings.Contains(fmt.Sprint(o.Notices()), "no label table") {
		t.Errorf("a folder without a table gave %v and %+v", err, o)
	}
	if text := logged.String(); strings.Contains(text, "secret") || strings.Contains(text, "AUC") {
		t.Errorf("the log is:\n%s", text)
	}
}
