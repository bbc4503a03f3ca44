package coordinator

import (
	"strings"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/modelpack"
)

func TestWhichPacksAreHeldBack(t *testing.T) {
	record := func(auc float64) modelpack.Record {
		return modelpack.Record{Method: "folds", AUC: auc, AUCInterval: [2]float64{auc - 0.05, auc + 0.05}}
	}
	for name, c := range map[string]struct {
		fresh, currentHere float64
		force              bool
		want               string
	}{
		"about as good":                {0.75, 0.78, false, ""},
		"clearly worse":                {0.65, 0.78, false, "clearly worse"},
		"forced":                       {0.65, 0.78, true, ""},
		"both do badly here":           {0.62, 0.60, false, ""},
		"the current pack knows them":  {0.73, 1, false, ""},
		"far below that pack's record": {0.62, 1, false, "clearly worse"},
		"no better than chance":        {0.52, 0.5, false, "not shown to beat chance"},
	} {
		learning := learn.Run{Plan: learn.Plan{Current: &modelpack.Pack{Record: record(0.8)}}, Record: record(c.fresh), Here: new(record(c.currentHere))}
		run := Run{RunOptions: RunOptions{Force: c.force}, Record: learning.Record, Comparison: learning.Compare()}
		if got := run.heldBack(); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: held back with %q, want %q", name, got, c.want)
		}
	}
}
