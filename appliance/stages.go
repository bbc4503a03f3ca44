package appliance

import (
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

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

func describeStages(row *batch.Row) (stages []display.Stage) {
	if row.Energy == nil {
		return nil
	}
	for _, stage := range row.Stages() {
		stages = append(stages, display.Stage{Name: stage.Name, Total: stage.Total.String(), AboveIdle: stage.AboveIdle.String()})
	}
	return stages
}
