package connectome_test

import (
	"math"
	"testing"

	"github.com/boldbox/boldbox/connectome"
)

func TestMatricesPoolByTheirMinutes(t *testing.T) {
	var pool connectome.Pool
	for minutes, r := range map[float64]float64{1: 0.2, 3: 0.6} {
		run := &connectome.Scan{Kind: connectome.Matrix, Regions: 2, Values: []float64{1, r, r, 1}, History: connectome.History{Minutes: minutes}}
		if err := pool.Add(run, nil); err != nil {
			t.Fatal(err)
		}
	}
	if scan := pool.Scan(); scan.Kind != connectome.Matrix || math.Abs(scan.Values[1]-0.5) > 1e-6 || scan.Minutes != 4 || scan.Runs != 2 {
		t.Errorf("pooled as %+v", scan)
	}
}
