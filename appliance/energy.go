package appliance

import (
	"time"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// measure starts to time and meter the run. It ends before the saving, since the report gives both figures.
func (j *job) measure(alone func() bool) (stop func()) {
	start := time.Now()
	stopClock := func() { j.outcome.Duration = time.Since(start) }
	if j.Meter == nil {
		return stopClock
	}
	stopMeter := j.Meter()
	return func() {
		stopClock()
		if energy, err := stopMeter(); err == nil && alone() {
			j.outcome.Joules = energy.Joules
		}
	}
}

func scanEnergy(row *batch.Row) display.Energy {
	whole := row.Stages()[0].Total
	return display.Energy{Joules: whole.Value, Uncertainty: whole.Uncertainty}
}

// commonEnergy returns what a scan costs, if that is the same for all that were scored.
func commonEnergy(rows []batch.Row) (common display.Energy) {
	first := true
	for i := range rows {
		if rows[i].Refused {
			continue
		}
		e := scanEnergy(&rows[i])
		if !first && e != common {
			return display.Energy{}
		}
		common, first = e, false
	}
	return common
}
