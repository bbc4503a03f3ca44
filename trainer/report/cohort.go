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
		t.add([]string{r.casesTitle(), "Control", "All"}[i], count(len(members)), female, male,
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

// leftOut counts the cohort's notes by cause. It repeats no name of a file or
// subject, since a report is made to be shared.
func (r Report) leftOut() (lines []string) {
	var causes []string
	counts := map[string]int{}
	for _, note := range r.Cohort.Notes {
		if counts[note.Cause] == 0 {
			causes = append(causes, note.Cause)
		}
		counts[note.Cause] += note.Count
	}
	for _, cause := range causes {
		lines = append(lines, fmt.Sprintf("%s (%d)", cause, counts[cause]))
	}
	return lines
}
