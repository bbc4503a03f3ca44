package scanfile_test

import (
	"testing"

	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func TestSimulatedScanInEveryContainer(t *testing.T) {
	study := simulate.New(simulate.Config{Regions: 40})
	scanfile.WantSameInEveryContainer(t, study.Atlas(), study.Scan(0))
}
