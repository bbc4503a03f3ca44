package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boldbox/boldbox/trainer/simulate"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"boldbox": main})
}

// TestTranscripts runs the scripts in testdata, each with its own keys.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("BOLDBOX_HOME", filepath.Join(env.WorkDir, "home"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"simulate": simulateStudy, "newcomers": newcomers, "eventually": eventually, "readenv": readEnv, "deal": deal, "seal": sealFirmware,
			"faultysites": faultySites, "fmriprep": writeFMRIPrep, "sameresults": sameResults,
			"latin1": latin1, "validtext": validText, "vectortable": vectorTable,
		},
	})
}

func studyOf(ts *testscript.TestScript, args []string) *simulate.Study {
	regions, err := strconv.Atoi(args[0])
	ts.Check(err)
	return simulate.New(simulate.Config{Subjects: 60, Sites: 3, Regions: regions, TimePoints: 80, Effect: 3, Seed: 1})
}

// newcomers is "newcomers REGIONS". It writes 60 more of the study's people to later/, and their table to later.csv.
func newcomers(ts *testscript.TestScript, _ bool, args []string) {
	study, table := studyOf(ts, args), "id,diagnosis\n"
	ts.Check(os.MkdirAll(ts.MkAbs("later"), 0o755))
	for i := 100; i < 160; i++ {
		table += fmt.Sprintf("p%d,%s\n", i, map[bool]string{true: "autism", false: "control"}[study.Subject(i).Case])
		ts.Check(study.WriteScan(ts.MkAbs(fmt.Sprintf("later/p%d.1D", i)), i))
	}
	ts.Check(os.WriteFile(ts.MkAbs("later.csv"), []byte(table), 0o600))
}

// simulateStudy is "simulate REGIONS". It writes a cohort of 60 to cohort/, and
// three more scans to new/.
func simulateStudy(ts *testscript.TestScript, _ bool, args []string) {
	study := studyOf(ts, args)
	ts.Check(study.Write(ts.MkAbs("cohort")))
	ts.Check(os.MkdirAll(ts.MkAbs("new"), 0o755))
	for i := range 3 {
		ts.Check(study.WriteScan(ts.MkAbs(fmt.Sprintf("new/scan%d.1D", i+1)), 60+i))
	}
	ts.Setenv("LABELS", filepath.Join("cohort", simulate.Table))
}
