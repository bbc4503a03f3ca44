package report

import (
	"fmt"
	"math"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// groups returns the cohort's cases and its controls.
func (r Report) groups() (cases, controls []cohort.Member) {
	for _, m := range r.Cohort.Members {
		if m.Case {
			cases = append(cases, m)
		} else {
			controls = append(controls, m)
		}
	}
	return cases, controls
}

func (r Report) cohortTable() *table {
	t := &table{Title: "Who was in the cohort", Head: []string{"Group", "Scans", "Female", "Male", "Age, years", "Motion, mm", "Time points"},
		Note: fmt.Sprintf("Counts and means are over the scans of %d subjects, with standard deviations in brackets. Motion is mean framewise displacement.",
			trainer.Describe(r.Cohort).Subjects)}
	cases, controls := r.groups()
	for i, members := range [][]cohort.Member{cases, controls, r.Cohort.Members} {
		sexes := map[string]int{}
		for _, m := range members {
			sexes[m.Sex]++
		}
		female, male := count(sexes["female"]), count(sexes["male"])
		if sexes[""] == len(members) {
			female, male = cell{Value: wording.Undefined}, cell{Value: wording.Undefined}
		}
		t.add([]string{r.casesTitle(), r.controlsTitle(), "All"}[i], count(len(members)), female, male,
			spread(decimals(1), members, func(m cohort.Member) float64 { return m.Age }),
			spread(decimals(2), members, func(m cohort.Member) float64 { return m.Motion }),
			spread(decimals(0), members, timePoints))
	}
	return t
}

func timePoints(m cohort.Member) float64 {
	if m.TimePoints == 0 {
		return math.NaN()
	}
	return float64(m.TimePoints)
}

func (r Report) leftOut() (lines []string) {
	for _, omission := range r.Cohort.Omissions() {
		lines = append(lines, fmt.Sprintf("%s (%d)", omission.Cause, omission.Count))
	}
	return lines
}
