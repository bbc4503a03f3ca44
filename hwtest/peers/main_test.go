package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/hwtest/need"
)

func TestTable(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, need.Python(t, "ai_edge_litert"), "batch 1$", 1); err != nil {
		t.Fatal(err)
	}
	if table := out.String(); !strings.Contains(table, "XNNPACK") || !strings.Contains(table, "×") || strings.Contains(table, "batch 64") {
		t.Errorf("unexpected table:\n%s", table)
	}
}

func TestOnlyARightAnswerIsTimed(t *testing.T) {
	rival, err := startPeer(t.Context(), need.Python(t, "ai_edge_litert"))
	if err != nil {
		t.Fatal(err)
	}
	defer rival.close()
	c := qcnn(100, 64)
	if _, err := compare(c, rival, 1); err != nil {
		t.Error(err)
	}
	c.answer = qcnn(100, 64).answer // never run, so all zeros
	if _, err := compare(c, rival, 1); err == nil || !strings.Contains(err.Error(), "differ by") {
		t.Errorf("got %v, want a disagreement", err)
	}
}

// Agreement would mean nothing if the random network's output were constant.
func TestQCNNOutputsVary(t *testing.T) {
	c := qcnn(cc200Edges, 64)
	c.run()
	if distinct := slices.Compact(slices.Sorted(slices.Values(c.answer()))); len(distinct) < 30 {
		t.Errorf("only these outputs: %v", distinct)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for _, c := range []struct {
		python, pattern string
		rounds          int
		want            string
	}{
		{"", "", 1, "$BOLDBOX_PYTHON"},
		{"no-such-python", "", 1, "no-such-python"},
		{"python", "nothing", 1, "no job matches"},
		{"python", "", 0, "-rounds"},
	} {
		if err := run(t.Context(), t.Output(), c.python, c.pattern, c.rounds); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
