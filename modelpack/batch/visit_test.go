package batch_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// scoreRuns scores the files as one person's runs, of that many seconds a volume.
func scoreRuns(t *testing.T, pack *modelpack.Pack, seconds float64, files ...[]byte) batch.Row {
	t.Helper()
	folder := fstest.MapFS{}
	var runs []source.Run
	for i, file := range files {
		stem := fmt.Sprintf("sub-01_ses-a_run-%d_timeseries", i+1)
		folder[stem+".1D"] = &fstest.MapFile{Data: file}
		folder[stem+".json"] = &fstest.MapFile{Data: fmt.Appendf(nil, `{"RepetitionTime": %g}`, seconds)}
		runs = append(runs, source.In(folder, stem+".1D"))
	}
	rows := slices.Collect(batch.Score(t.Context(), []*modelpack.Pack{pack}, runs, true))
	if len(rows) != 1 || rows[0].Subject != "01" || rows[0].Session != "a" {
		t.Fatalf("one visit gives %+v", rows)
	}
	return rows[0]
}

// cutInThree gives each part a level and a scale of its own, as runs have.
func cutInThree(file []byte) (parts [][]byte, volumes int) {
	lines := slices.Collect(bytes.Lines(file))
	header, lines := lines[0], lines[1:]
	parts = [][]byte{bytes.Clone(header), bytes.Clone(header), bytes.Clone(header)}
	for t, line := range lines {
		part := 3 * t / len(lines)
		for cell := range strings.FieldsSeq(string(line)) {
			value, _ := strconv.ParseFloat(cell, 64)
			parts[part] = fmt.Appendf(parts[part], "%.6f ", value*float64(1+5*part)+float64(100*part))
		}
		parts[part] = append(parts[part], '\n')
	}
	return parts, len(lines)
}

func TestThreeShortRunsGiveTheResultOfTheWhole(t *testing.T) {
	pack, files := fixture(t, 6)
	for _, file := range files {
		parts, volumes := cutInThree(file)
		seconds := 240 / float64(volumes)
		whole, pooled := scoreRuns(t, pack, seconds, file), scoreRuns(t, pack, seconds, parts...)
		if whole.Refused || pooled.Refused || pooled.Runs != 3 || math.Abs(pooled.Minutes-4) > 0.01 || math.Abs(pooled.Result.Probability-whole.Result.Probability) > 0.1 {
			t.Errorf("the whole gives %.3f, and %d runs of %.2f minutes give %.3f: %s", whole.Result.Probability, pooled.Runs, pooled.Minutes, pooled.Result.Probability, pooled.Note)
		}
		if two := scoreRuns(t, pack, seconds, parts[:2]...); !two.Refused || !strings.Contains(two.Note, "usable minutes in all") {
			t.Errorf("under three minutes give %+v", two)
		}
	}
}

func TestRefusedRunsAreLeftOutAndOppositeOnesNoted(t *testing.T) {
	pack, files := fixture(t, 12)
	called := map[modelpack.Call][]byte{}
	for _, file := range files {
		called[scoreRuns(t, pack, 4, file).Result.Call] = file
	}
	good := called[modelpack.Case]
	alone, row := scoreRuns(t, pack, 4, good), scoreRuns(t, pack, 4, good, []byte("1 2\n3"), good)
	if row.Runs != 1 || row.Minutes != alone.Minutes || math.Abs(row.Result.Probability-alone.Result.Probability) > 1e-3 || row.SHA256 != alone.SHA256 ||
		!strings.Contains(row.Note, "left out run-2") || !strings.Contains(row.Note, "left out run-3 (is a copy") || strings.Contains(row.Note, "disagree") {
		t.Errorf("a good run, a damaged one and a copy give %+v", row)
	}
	if row := scoreRuns(t, pack, 4, good, called[modelpack.Control]); row.Runs != 2 || !strings.Contains(row.Note, "the runs disagree (run-1 gives") {
		t.Errorf("opposite runs give %+v", row)
	}
}
