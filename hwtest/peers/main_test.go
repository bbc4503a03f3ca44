package main

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

var networkPeers = []string{"ai_edge_litert", "onnx", "onnxruntime"}

func prepared(t *testing.T, prepare func(context.Context, workshop) (contest, error)) contest {
	t.Helper()
	c, err := prepare(t.Context(), workshop{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEachNetworkAgreesWithItsPeers(t *testing.T) {
	python := need.Python(t, networkPeers...)
	for name, c := range map[string]contest{
		"rowcnn":  prepared(t, alone(randomRowCNN, 20)),
		"pruned":  prepared(t, alone(prunedQCNN, 40)),
		"compact": prepared(t, compactAgainstQCNN(40)),
	} {
		if _, err := compare(t.Context(), c, python, 0); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, options{python: need.Python(t, networkPeers...), pattern: "int8, CC200, batch 1$"}); err != nil {
		t.Fatal(err)
	}
	if table := out.String(); !strings.Contains(table, "XNNPACK") || !strings.Contains(table, "×**") || strings.Contains(table, "batch 64") {
		t.Errorf("unexpected table:\n%s", table)
	}
}

func TestTheFastestPeerDecides(t *testing.T) {
	timed := func(name string, turns ...time.Duration) *side { return &side{name: name, turns: turns} }
	var out strings.Builder
	writeRows(&out, job{name: "job", target: 3}, 1, result{timed("", 900, 1000, 5000), []*side{timed("quick", 2500), timed("slow", 12345)}})
	const want = "| job | 1 | 1µs | quick | 2.5µs | 0 | **2.50×** | 3×, missed |\n| | | | slow | 12.3µs | 0 | 12.35× | |\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestOnlyARightAnswerIsTimed(t *testing.T) {
	python := need.Python(t, networkPeers...)
	c := prepared(t, inBatch(15))
	if _, err := compare(t.Context(), c, python, 0); err != nil {
		t.Error(err)
	}
	c.answer = prepared(t, inBatch(15)).answer // never run, so all zeros
	if _, err := compare(t.Context(), c, python, 0); err == nil || !strings.Contains(err.Error(), "differ by") {
		t.Errorf("got %v, want a disagreement", err)
	}
}

// Agreement would mean nothing if the random network's output were constant.
func TestQCNNOutputsVary(t *testing.T) {
	c := prepared(t, inBatch(200))
	if err := c.run(); err != nil {
		t.Fatal(err)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(c.answer()))); len(distinct) < 30 {
		t.Errorf("only these outputs: %v", distinct)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for want, o := range map[string]options{
		"no-such-python": {python: "no-such-python", pattern: "int8, CC200, batch 1$"},
		"no job matches": {python: "python", pattern: "nothing"},
	} {
		if err := run(t.Context(), t.Output(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
