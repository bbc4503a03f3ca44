package printout

import (
	"fmt"
	"strings"
	"time"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

var howToRead = []string{
	"A result says which of a pack's two research groups a scan's pattern of connectivity is closer to. " +
		"It does not say whether a person has a condition, and must not guide anyone's care.",
	"The probability is that of the group that a pack names first, from 0 to 1. It holds for people and scanners like those " +
		"that the pack was trained on, where both groups are equally common. Where the condition is rarer, far fewer of the scans that are " +
		"closer to that group come from people who have it.",
	"Within the grey band the model cannot tell the groups apart, and the call is inconclusive. A refused file has no result at all.",
}

func fact(label, value string) wording.Fact { return wording.Fact{Label: label, Value: value} }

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

// cost words the whole run's time and energy.
func (r Run) cost() []wording.Fact {
	const remark = ", to read and score the files"
	duration, energy := wording.NotMeasured, wording.NotMeasured
	if r.Duration > 0 {
		duration = wording.Duration(r.Duration) + remark
	}
	if r.Joules > 0 {
		energy = wording.Energy(r.Joules) + remark
	}
	return []wording.Fact{fact("Time", duration), fact("Energy", energy)}
}

// scanCost words what one scan takes.
func (r *report) scanCost(row *batch.Row) []wording.Fact {
	duration, energy := wording.NotMeasured, wording.NotMeasured
	if own := row.Energy.Time(); own > 0 {
		duration = wording.Duration(own)
	} else if r.Duration > 0 {
		duration = wording.Duration(r.Duration/time.Duration(r.scans+len(r.refused))) + " a scan, averaged over the run"
	}
	if whole := row.Stages()[0]; whole.Total.Measured() {
		energy = stageEnergy(whole) + ", from repeating the work on a file of this form and size"
		if row.Energy.Whole.Total.Measured() {
			energy = stageEnergy(whole) + ", measured while this scan was scored"
		}
	}
	return []wording.Fact{fact("Time", duration), fact("Energy", energy)}
}

// packEnergy words what a typical time series costs with a pack, if that was measured.
func (r Run) packEnergy(pack *modelpack.Pack) (facts []wording.Fact) {
	var typical *batch.Energy
	if r.TypicalEnergy != nil {
		typical = r.TypicalEnergy(pack)
	}
	if typical == nil {
		return nil
	}
	for _, stage := range typical.Stages() {
		facts = append(facts, fact("Energy, "+stage.Name, stageEnergy(stage)))
	}
	facts[0].Value += ". The whole board's, with 95% uncertainty, from a synthetic time series repeated on one core while idle."
	return facts
}

func stageEnergy(stage batch.Stage) string {
	return fmt.Sprintf("%s (%s above idle)", stage.Total, stage.AboveIdle)
}
