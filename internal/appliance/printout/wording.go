package printout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

const (
	simulatedMark = "SIMULATED training data: these results say nothing about real people."
	notMeasured   = "not measured"
)

var calls = []modelpack.Call{modelpack.Control, modelpack.Inconclusive, modelpack.Case}

var howToRead = []string{
	"A result says which of two research groups a scan's pattern of connectivity is closer to. It does not say whether a person " +
		"is autistic, and must not guide anyone's care.",
	"The probability runs from 0 (like the control group) to 1 (like the autism group). It holds for people and scanners like those " +
		"that the pack was trained on, with the same share of each group. Where autism is rarer, far fewer of the scans that are " +
		"closer to the autism group come from autistic people.",
	"Within the grey band the model cannot tell the groups apart, and the call is inconclusive. A refused file has no result at all.",
}

// A fact is a line of a two-column list.
type fact struct{ label, value string }

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// probability never rounds to certainty.
func probability(p float64) string {
	switch {
	case p < 0.001:
		return "<0.001"
	case p > 0.999:
		return ">0.999"
	}
	return fmt.Sprintf("%.3f", p)
}

func inconclusiveBand(c modelpack.Calibration) string {
	return fmt.Sprintf("%.3f to %.3f", c.Low, c.High)
}

func namePacks(packs []*modelpack.Pack) string {
	if len(packs) == 0 {
		return "No pack suited these files"
	}
	names := make([]string, len(packs))
	for i, pack := range packs {
		names[i] = fmt.Sprintf("Pack %s (%s)", pack.Name, pack.ID())
	}
	return strings.Join(names, "; ")
}

// TrackRecord says how a call fared on scans held out from training. The screen uses the same words.
func TrackRecord(record modelpack.Record, call modelpack.Call) string {
	all := record.Calls.All().Total()
	right, total := record.Right(call)
	switch tally := record.Calls.Of(call); {
	case all == 0:
		return "How often this call is right has not been measured."
	case total == 0:
		return "No held-out scan received this call, so it is untested."
	case call == modelpack.Inconclusive:
		return fmt.Sprintf("Too close to call for %d of %s (%d autism, %d control).",
			total, count(all, "held-out scan"), tally.Cases, tally.Controls)
	}
	return fmt.Sprintf("This call was right for %d of %s (%.0f%%).", right, count(total, "held-out scan"), 100*float64(right)/float64(total))
}

func describePack(p *modelpack.Pack) []fact {
	r := p.Record
	facts := []fact{
		{"Pack id", p.ID()},
		{"Model", fmt.Sprintf("%s, on the %s atlas of %d regions", p.Model, p.Atlas.Name, len(p.Atlas.Regions))},
		{"Trained on", describeCohort(p.Cohort)},
		{"Tested by", r.Method},
		{"Accuracy", fmt.Sprintf("%.1f%% (95%% interval %.1f to %.1f); sensitivity %.1f%%, specificity %.1f%%",
			100*r.Accuracy, 100*r.AccuracyInterval[0], 100*r.AccuracyInterval[1], 100*r.Sensitivity, 100*r.Specificity)},
		{"Area under ROC curve", fmt.Sprintf("%.3f (95%% interval %.3f to %.3f)", r.AUC, r.AUCInterval[0], r.AUCInterval[1])},
		{"Inconclusive band", inconclusiveBand(p.Calibration)},
	}
	for _, call := range calls {
		facts = append(facts, fact{capital(p.Target.Label(call)), TrackRecord(r, call)})
	}
	return facts
}

func describeCohort(c modelpack.Cohort) string {
	noun := "subject"
	if c.Simulated {
		noun = "SIMULATED subject"
	}
	parts := []string{fmt.Sprintf("%s (%d autism, %d control)", count(c.Subjects, noun), c.Cases, c.Subjects-c.Cases)}
	if len(c.Sites) > 0 {
		parts = append(parts, count(len(c.Sites), "site"))
	}
	parts = append(parts, c.SexAndAge()...)
	return strings.Join(parts, "; ")
}

// cost words the whole run's time and energy.
func (r Run) cost() []fact {
	const remark = ", to read and score the files"
	duration, energy := notMeasured, notMeasured
	if r.Duration > 0 {
		duration = quantity(r.Duration.Seconds(), "s") + remark
	}
	if r.Joules > 0 {
		energy = quantity(r.Joules, "J") + remark
	}
	return []fact{{"Time", duration}, {"Energy", energy}}
}

// scanCost words what one scan takes.
func (r Run) scanCost(row *batch.Row) []fact {
	duration, energy := notMeasured, notMeasured
	if r.Duration > 0 {
		duration = quantity(r.Duration.Seconds()/float64(len(r.Rows)), "s") + " a scan, averaged over the run"
	}
	if whole := row.Stages()[0]; whole.Total.Measured() {
		energy = stageEnergy(whole) + ", for a typical scan"
	}
	return []fact{{"Time", duration}, {"Energy", energy}}
}

// packEnergy words what a typical scan costs with a pack, if that was measured.
func (r Run) packEnergy(pack *modelpack.Pack) (facts []fact) {
	i := slices.IndexFunc(r.Rows, func(row batch.Row) bool { return row.Pack == pack && row.Energy != nil })
	if i < 0 {
		return nil
	}
	for _, stage := range r.Rows[i].Energy.Stages() {
		facts = append(facts, fact{"Energy, " + stage.Name, stageEnergy(stage)})
	}
	facts[0].value += ". The whole board's, with 95% uncertainty, from a synthetic scan repeated on one core while idle."
	return facts
}

func stageEnergy(stage batch.Stage) string {
	return fmt.Sprintf("%s (%s above idle)", stage.Total, stage.AboveIdle)
}

func quantity(value float64, unit string) string {
	if value < 1 {
		value, unit = 1000*value, "m"+unit
	}
	return fmt.Sprintf("%.1f %s", value, unit)
}
