package learn

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

// A Plan says what a federation is to train. A zero field takes the model's default.
type Plan struct {
	// Name is the pack's.
	Name     string
	Model    string
	Target   modelpack.Target `cbor:",omitempty"`
	Features connectome.Method
	Atlas    *connectome.Atlas
	Seed     uint64
	// Preparation is that of the sites' scans, for the pack to record.
	Preparation connectome.Preparation
	// CheckSites has the sites check their scans and labels by what the run sends them, as well as by their own packs.
	CheckSites bool `cbor:",omitempty"`
	// Current, if set, is the pack that the new one would replace.
	Current *modelpack.Pack `cbor:",omitempty"`
	// Validate, if set, is a pack to test. Nothing is then trained.
	Validate *modelpack.Pack `cbor:",omitempty"`

	Rounds int
	// Epochs, Rate and Proximal are for the deep networks' local training.
	Epochs         int
	Rate, Proximal float64
	// Momentum is the server's. nil takes the default, which is none for the deep networks.
	Momentum *float64

	// Privacy, if set, bounds what the whole run reveals of any subject.
	Privacy *privacy.Budget
	// Public, if set, gives the reference, scaling and profile, so that the
	// sites need not share them. Privacy needs it, and starts from its weights.
	Public *modelpack.Pack
}

// MaxRounds limits a run.
const MaxRounds = 10_000

const defaultModel = "compact"

// linear reports whether a model is one layer, which sites train by exact gradients.
func linear(name string) bool {
	model, err := trainer.FindModel(name)
	return err == nil && model.Linear()
}

func (p *Plan) fillDefaults() {
	if p.Validate != nil {
		p.Atlas, p.Target, p.Name = p.Validate.Atlas, p.Validate.Target, p.Validate.Name
	}
	if p.Public != nil {
		p.Atlas, p.Features = p.Public.Atlas, cmp.Or(p.Features, p.Public.Recipe.Method)
	}
	p.Features = cmp.Or(p.Features, connectome.Tangent)
	switch {
	case p.Privacy != nil:
		// Noise grows with the rounds, and momentum would pile it up.
		p.Rounds, p.Momentum = cmp.Or(p.Rounds, privateRounds), cmp.Or(p.Momentum, new(0.0))
	case linear(p.Model):
		p.Rounds, p.Momentum = cmp.Or(p.Rounds, 30), cmp.Or(p.Momentum, new(0.7))
	default:
		p.Rounds, p.Momentum = cmp.Or(p.Rounds, 30), cmp.Or(p.Momentum, new(0.0))
		p.Epochs, p.Rate = cmp.Or(p.Epochs, 1), cmp.Or(p.Rate, 1e-3)
	}
}

func (p *Plan) validate() error {
	switch {
	case p.Atlas == nil:
		return errors.New("the run needs an atlas")
	case p.Features != connectome.Tangent && p.Features != connectome.Pearson:
		return fmt.Errorf("a federation trains on tangent or pearson features, whose reference is one sum, not on %s", p.Features)
	case p.Public != nil && p.Public.Recipe.Method != p.Features:
		return fmt.Errorf("the reference pack has %s features, not %s", p.Public.Recipe.Method, p.Features)
	case p.Rounds < 1 || p.Rounds > MaxRounds || p.Epochs < 0 || p.Epochs > MaxEpochs:
		return fmt.Errorf("a run has 1 to %d rounds of up to %d epochs", MaxRounds, MaxEpochs)
	case !(p.Rate >= 0 && p.Proximal >= 0 && *p.Momentum >= 0 && *p.Momentum < 1):
		return errors.New("the rate and the proximal term cannot be negative, and momentum is from 0 to below 1")
	case p.Privacy == nil:
		return nil
	case !linear(p.Model):
		return errors.New("differential privacy needs the compact network: the noise would drown millions of weights")
	case p.Public == nil:
		return errors.New("differential privacy needs --reference, a pack trained on public data, since the sites' own averages would spend the whole budget")
	case p.Epochs > 0:
		return errors.New("differential privacy takes one step a round, so --epochs cannot apply")
	}
	return p.Privacy.Validate()
}
