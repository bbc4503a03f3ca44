package report

import (
	"fmt"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/split"
)

// ForValidation returns the report of a finished pack's test.
func ForValidation(v *trainer.Validation) Report {
	r := Report{Model: v.Pack.Model, Cohort: v.Cohort, Evaluation: v.Evaluation, validation: v}
	// A cohort that is too small to split has no confounds to show.
	if plan, err := split.Stratified(v.Cohort.Members, 10, 1); err == nil && v.Verdict != trainer.TooSmall {
		r.Confounds = trainer.Confounds(v.Cohort, plan)
	}
	return r
}

func (r Report) validationMethod() string {
	p := r.validation.Pack
	return fmt.Sprintf("%d scans scored by pack %s, as it is. Features: %s, over %d regions. Scans: %s.",
		len(r.Evaluation.Predictions), p.ID(), p.Recipe.Method.Describe(), len(p.Atlas.Regions),
		wording.Scans(r.Cohort.Preparation, trainer.Describe(r.Cohort)))
}

// verdict is empty unless the report is of a validation.
func (r Report) verdict() string {
	if r.validation == nil {
		return ""
	}
	return r.validation.Headline() + ". " + r.validation.Gist()
}
