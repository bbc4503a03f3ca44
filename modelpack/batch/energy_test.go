package batch

import (
	"testing"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

func TestEnergyColumns(t *testing.T) {
	cost := func(joules float64) sensors.Cost {
		return sensors.Cost{
			Total:     sensors.Estimate{Value: joules, Uncertainty: joules / 10},
			AboveIdle: sensors.Estimate{Value: joules / 4, Uncertainty: joules / 20},
		}
	}
	series := Row{
		Pack: new(modelpack.Pack), Energy: &Energy{Reading: cost(0.02), Features: cost(0.04), Network: cost(0.00002)}, RunJoules: 12.3456,
	}
	raw, refused := series, series
	raw.Energy, refused.Refused = &Energy{Whole: cost(20), Network: cost(0.00002)}, true
	const none = sensors.NotMeasured
	records := roundTrip(t, series, raw, refused, Row{Pack: new(modelpack.Pack)})
	want := map[string][4]string{
		"scan_mj":                            {"60.02", "20000", none, none},
		"scan_uncertainty_mj":                {"6.002", "2000", "", ""},
		"reading_above_idle_mj":              {"5", none, none, none},
		"features_above_idle_uncertainty_mj": {"2", "", "", ""},
		"network_mj":                         {"0.02", "0.02", none, none},
		"run_mj":                             {"12350", "12350", "12350", none},
	}
	for i, column := range records[0] {
		if cells, ok := want[column]; ok && cells == [4]string{records[1][i], records[2][i], records[3][i], records[4][i]} {
			delete(want, column)
		}
	}
	if len(want) > 0 {
		t.Errorf("want %q in %q", want, records)
	}
}
