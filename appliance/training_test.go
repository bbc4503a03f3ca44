package appliance

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/sticktest"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
)

func TestTrainingScansAreNeverPatients(t *testing.T) {
	c, _ := fixture(t)
	_, _, study := trainertest.Pack(t)
	dir := sticktest.With(t, map[string]string{"Training/labels.csv": "id,dx\nsecret0,ASD\nsecret1,TD\nsecret2,TD\n"})
	for i, name := range []string{"Training/secret0.1D", "Training/secret1.1D", "Training/secret2.1D", "patient.1D"} {
		if err := study.WriteScan(filepath.Join(dir, name), i); err != nil {
			t.Fatal(err)
		}
	}
	logFile := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer logFile.Close()
	c.Sticks, c.Log = stick.Folder(dir), log.New(logFile, "", 0)
	if o := must(RunOnce(t.Context(), c)); len(o.Rows) != 1 || !strings.Contains(fmt.Sprint(o.Notices()), "not enrolled") {
		t.Errorf("a device on its own gave %+v", o)
	}

	c.Training = training.New(training.Config{Packs: func() []*modelpack.Pack { return c.Packs }, Memory: 1 << 20, Log: c.Log})
	if o := must(RunOnce(t.Context(), c)); len(o.Rows) != 1 || o.Rows[0].File != "patient.1D" || o.Cohort.Scans != 3 || !o.Unmounted {
		t.Errorf("an enrolled device gave %+v", o)
	}

	c.Sticks = stick.Folder(sticktest.With(t, map[string]string{"training/secret.1D": "1 2\n3 4\n"}))
	if _, err := RunOnce(t.Context(), c); err == nil || !strings.Contains(err.Error(), "no label table") {
		t.Errorf("a folder without a table gave %v", err)
	}
	if text := string(must(os.ReadFile(logFile.Name()))); strings.Contains(text, "secret") || !strings.Contains(text, "taking part") {
		t.Errorf("the log is:\n%s", text)
	}
}

func TestTheScreenSaysThatTheSiteTakesPart(t *testing.T) {
	cohort := display.Cohort{Scans: 3}
	round := federationStatus{training.View{Training: display.Training{Step: "round 1"}}}
	m := afterAll(readyMachine(), inserted{"a"}, finished{"a", Outcome{Cohort: cohort, Unmounted: true}}, round)
	if s := m.states(); len(s) != 1 || s[0].Screen != display.TakingPart || s[0].Training.Step != "round 1" {
		t.Errorf("a stick for training alone shows %+v", s)
	}
	if s := afterAll(m, removed{"a"}).view(smallScreen); s.Screen != display.Ready || s.Cohort.Scans != 0 {
		t.Errorf("without the stick: %+v", s)
	}

	unread := Outcome{Cohort: cohort, mountErr: &stick.FormatError{Format: "NTFS"}}
	if s := afterAll(readyMachine(), inserted{"a"}, finished{"a", unread}).view(smallScreen); len(s.Run.Refused) != 1 {
		t.Errorf("a partition that could not be read goes untold: %+v", s)
	}

	both := success("a", 2)
	both.outcome.Cohort = cohort
	m = afterAll(readyMachine(), inserted{"a"}, both)
	if first, next := m.view(smallScreen), afterAll(m, ticks(pageTime)...).view(smallScreen); first.Screen != display.Results || first.Cohort != cohort || next.Screen != display.TakingPart {
		t.Errorf("a stick with patients too shows %+v, then %+v", first, next)
	}
}
