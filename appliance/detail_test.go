package appliance

import (
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func TestAScansPageShowsWhatThereIs(t *testing.T) {
	const regions = 20
	solid := &modelpack.Pack{Profile: new(profile.Profile), Atlas: simulate.New(simulate.Config{Regions: regions}).Atlas()}
	flat := &modelpack.Pack{Profile: new(profile.Profile), Atlas: connectome.NumberedAtlas("numbers", regions, nil)}
	whole := &batch.Detail{Contribution: make([]float32, regions), Correlations: make([]int8, connectome.Edges(regions))}
	whole.Contribution[3], whole.Contribution[7] = 1, -4
	var artist scanPictures
	for name, c := range map[string]struct {
		row               batch.Row
		connectome, brain bool
	}{
		"whole":     {batch.Row{Pack: solid, Detail: whole}, true, true},
		"no volume": {batch.Row{Pack: flat, Detail: whole}, true, false},
		"vector":    {batch.Row{Pack: solid, Detail: &batch.Detail{Contribution: whole.Contribution}}, false, true},
		"dropped":   {batch.Row{Pack: solid}, false, false},
	} {
		s := frame{display.State{Detail: describeScan(&c.row)}, &c.row}
		d := artist.addTo(s, smallScreen).Detail
		if (d.Connectome != nil) != c.connectome || (d.Brain != nil) != c.brain || (d.Missing == "") != c.connectome {
			t.Errorf("%s: connectome %t, brain %t, missing %q", name, d.Connectome != nil, d.Brain != nil, d.Missing)
		}
		if c.row.Detail != nil && (len(d.Regions) != 2 || d.Regions[0].Weight != -1 || d.Regions[1].Weight != 0.25) {
			t.Errorf("%s: the regions are %v", name, d.Regions)
		}
		if s.Detail.Connectome != nil || s.Detail.Brain != nil {
			t.Errorf("%s: the frame changed, so it would be drawn again every second", name)
		}
	}
}

func TestDetailsAreDroppedPastTheBudget(t *testing.T) {
	var budget detailBudget
	detail := func() *batch.Detail {
		return &batch.Detail{Contribution: make([]float32, contributionBytes/8), Correlations: make([]int8, correlationBytes)}
	}
	whole, partial, none := budget.keep(detail()), budget.keep(detail()), budget.keep(detail())
	if whole.Correlations == nil || partial.Correlations != nil || partial.Contribution == nil || none != nil {
		t.Error("the correlations must go first, and then the whole detail")
	}
}
