package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
)

type federateCmd struct {
	Scans string `arg:"" optional:"" help:"With --simulate, a folder of scans from several sites."`
	planFlags
	runFlags

	Simulate bool `help:"Make each site of SCANS a client on this machine, and cross-validate."`
	simulateFlags
	tableFlags
	foldFlags
	resultFlags
}

// planFlags say what a federation is to train.
type planFlags struct {
	preparationFlags

	Model     string   `default:"compact" help:"compact, qcnn, qcnn-pruned or rowcnn."`
	Features  string   `placeholder:"METHOD" help:"tangent, the default, or pearson."`
	Atlas     string   `placeholder:"NAME|IMAGE" help:"The scans' atlas. The default is that of --reference, or else of the pack last pushed."`
	Seed      *uint64  `placeholder:"N" help:"Chooses the first weights and the subjects held out. The default is new for each run, or 1 with --simulate."`
	Name      string   `help:"The pack's name on screens and reports."`
	Rounds    uint16   `placeholder:"N" help:"The rounds of training. The default is 30, or 3 with --epsilon. Without it, compact adds half as many again, on every subject."`
	Epochs    uint16   `placeholder:"N" help:"A deep network's epochs at each site in each round."`
	Rate      float64  `placeholder:"R" help:"A deep network's learning rate."`
	Proximal  float64  `placeholder:"MU" help:"Use FedProx: how strongly a site is held to the shared model."`
	Momentum  *float64 `placeholder:"M" help:"The coordinator's momentum, from 0 to below 1."`
	Epsilon   *float64 `placeholder:"E" help:"Train with differential privacy, at this budget for the whole run."`
	Delta     *float64 `placeholder:"D" help:"The δ of that budget. The default is 1e-5."`
	Reference string   `placeholder:"PACK" help:"A pack trained on public data, to take the reference and scaling from. --epsilon needs one trained with --public, and starts from its weights."`
	Quorum    uint16   `placeholder:"N" help:"The fewest sites that a round may end with: 3 or more. The default is 3, or with --epsilon every site that is ready."`
	Output    string   `short:"o" placeholder:"PACK" help:"The pack to write."`
}

// plan leaves the atlas unset unless the flags give an image or a reference.
func (f planFlags) plan(h *home, defaultSeed uint64) (plan learn.Plan, err error) {
	plan = learn.Plan{
		Name: f.Name, Model: f.Model, Features: connectome.Method(strings.ToLower(f.Features)), Seed: *cmp.Or(f.Seed, &defaultSeed),
		Rounds: int(f.Rounds), Epochs: int(f.Epochs), Rate: f.Rate, Proximal: f.Proximal, Momentum: f.Momentum,
	}
	if plan.Preparation, err = f.preparation(); err != nil {
		return plan, err
	}
	if f.Epsilon != nil {
		plan.Privacy = &privacy.Budget{Epsilon: *f.Epsilon, Delta: *cmp.Or(f.Delta, new(privacy.DefaultDelta))}
	} else if f.Delta != nil {
		return plan, errors.New("--delta needs --epsilon")
	}
	if strings.ContainsAny(f.Atlas, `./\`) {
		if plan.Atlas, err = atlasfile.Load(f.Atlas); err != nil {
			return plan, err
		}
	}
	if f.Reference == "" {
		return plan, nil
	}
	if plan.Public, err = h.openPack(f.Reference); err != nil {
		return plan, err
	}
	asked := f.Atlas
	if plan.Atlas != nil {
		asked = plan.Atlas.Name
	}
	if plan.Atlas = plan.Public.Atlas; asked != "" && !strings.EqualFold(asked, plan.Atlas.Name) {
		return plan, fmt.Errorf("--atlas is %s, but the reference pack is on %s", asked, plan.Atlas.Name)
	}
	return plan, nil
}
