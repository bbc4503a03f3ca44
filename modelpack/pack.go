// Package modelpack holds everything needed to score a scan in one signed
// file. Call [Open] with the keys that you trust, then [Pack.NewScorer].
//
// A pack that any release has written opens in every later one.
package modelpack

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// A Pack is a trained model with all that it needs and all that is known of it.
type Pack struct {
	Name string
	// Serial orders an owner's packs: the greater is the newer.
	Serial uint64
	// Model names the network's architecture.
	Model string
	// Target is the group that the pack tells from the controls.
	Target      Target `json:",omitempty"`
	Atlas       *connectome.Atlas
	Recipe      *connectome.Recipe
	Network     *network.Network
	Calibration Calibration
	Profile     *profile.Profile
	// Preparation is that of the training scans.
	Preparation connectome.Preparation `json:",omitzero"`
	// Public is set if the owner declared the training scans public. Nothing is then blurred.
	Public bool `json:",omitempty"`
	Cohort Cohort
	Record Record
	// Validation is set if the calibration and the record are from a later cohort.
	Validation *Validation `json:",omitempty"`

	id     string
	format uint32
	signer ed25519.PublicKey
	test   selfTest
}

// ID names what a pack computes: two packs with the same ID give the same
// results. It is set once the pack has been encoded or decoded.
func (p *Pack) ID() string { return p.id }

// Format returns the version of the file that the pack was read from or written to.
func (p *Pack) Format() int { return int(p.format) }

// withholdUnprovenCalls makes every result inconclusive, unless the pack is shown to beat chance.
func (p *Pack) withholdUnprovenCalls() {
	if !p.Record.BeatsChance() {
		p.Calibration.Low, p.Calibration.High = 0, 1
	}
}

// Signer returns the key that signed the pack.
func (p *Pack) Signer() ed25519.PublicKey { return p.signer }

func (p *Pack) validate() error {
	if p.Atlas == nil || p.Recipe == nil || p.Network == nil {
		return errors.New("it lacks an atlas, a recipe or a network")
	}
	if err := errors.Join(p.Atlas.Validate(), p.Recipe.Validate(), p.Network.Validate(), p.Calibration.validate()); err != nil {
		return err
	}
	if regions := len(p.Atlas.Regions); p.Recipe.Regions != regions || p.Network.Regions != regions {
		return fmt.Errorf("its atlas has %d regions, its recipe %d and its network %d", regions, p.Recipe.Regions, p.Network.Regions)
	}
	return p.Profile.Validate(len(p.Network.Centre))
}
