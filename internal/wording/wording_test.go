package wording

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boldbox/boldbox/modelpack"
)

func TestTrackRecord(t *testing.T) {
	record := modelpack.Record{AUCInterval: [2]float64{0.6, 0.8}, Calls: modelpack.Calls{
		Control: modelpack.Tally{Cases: 10, Controls: 30}, Inconclusive: modelpack.Tally{Cases: 4, Controls: 6},
	}}
	for call, want := range map[modelpack.Call]string{
		modelpack.Control: "30 of 40 held-out scans (75%)", modelpack.Inconclusive: "10 of 50 held-out scans (4 autism, 6 control)", modelpack.Case: "untested",
	} {
		if got := TrackRecord(&modelpack.Pack{Record: record}, call); !strings.Contains(got, want) {
			t.Errorf("%v: %q lacks %q", call, got, want)
		}
		if got := TrackRecord(new(modelpack.Pack), call); !strings.Contains(got, "not been measured") {
			t.Errorf("%v without a record: %q", call, got)
		}
	}
}

func TestTrackRecordIsForEqualGroups(t *testing.T) {
	// One case in eight, and a pack that is right for 80% of either group.
	pack := &modelpack.Pack{Record: modelpack.Record{Balanced: true, AUCInterval: [2]float64{0.6, 0.9}, Calls: modelpack.Calls{
		Case: modelpack.Tally{Cases: 8, Controls: 14}, Control: modelpack.Tally{Cases: 2, Controls: 56},
	}}}
	for _, call := range []modelpack.Call{modelpack.Case, modelpack.Control} {
		if got := TrackRecord(pack, call); !strings.Contains(got, "right for 80%") {
			t.Errorf("%v: %q", call, got)
		}
	}
	if pack.Record.AUCInterval[0] = 0.5; TrackRecord(pack, modelpack.Inconclusive) != Unproven {
		t.Error("an unproven pack has a track record")
	}
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{Probability(0.9999), ">0.999"}, {Probability(0), "<0.001"}, {Probability(0.995), "0.995"},
		{Percent(0.7), "70.0"}, {Fraction(math.NaN()), Undefined}, {Count(1, "scan"), "1 scan"}, {Count(0, "scan"), "0 scans"},
		{Energy(0), NotMeasured}, {Energy(math.NaN()), NotMeasured}, {Energy(-1), NotMeasured},
		{Energy(0.0421), "42.1 mJ"}, {Energy(0.9999), "1 J"}, {Energy(1234.4), "1234 J"}, {Energy(36000), "36.0 kJ"},
		{EnergyEstimate(0.0412, 0.0015), "41.2 ± 1.5 mJ"}, {EnergyEstimate(-0.001, 0.002), "under 2.0 mJ"}, {EnergyEstimate(0, 0), NotMeasured},
		{EnergyEstimate(23.456, 0.52), "23.46 ± 0.52 J"}, {BriefEnergyEstimate(20.22e-6, 0.72e-6), "20.22 ± 0.72 µJ"},
		{Duration(0), "under 1 ms"}, {Duration(250 * time.Millisecond), "250 ms"},
		{Duration(125 * time.Second), "2 min 5 s"}, {Duration(100 * time.Minute), "1 h 40 min"},
		{Capital("épilepsie"), "Épilepsie"}, {Capital(""), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestSummaryCountsByTarget(t *testing.T) {
	var s Summary
	s.Add("", modelpack.Case)
	s.Add("ADHD", modelpack.Control)
	s.Add("autism", modelpack.Case)
	if want := (Summary{{"", [3]int{modelpack.Case: 2}}, {"ADHD", [3]int{modelpack.Control: 1}}}); !slices.Equal(s, want) {
		t.Errorf("got %v, want %v", s, want)
	}
}
