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
	Cohort      Cohort
	Record      Record

	id     string
	signer ed25519.PublicKey
	test   selfTest
}

// A Cohort says whom a pack was trained on. It holds nothing of any one subject.
type Cohort struct {
	Subjects int
	// Cases keeps the name that it was first stored under.
	Cases int `json:"Autism"`
	// Female and Male leave out those whose sex is unknown.
	Female, Male int
	// Ages and TimePoints are zero where unknown. Ages are in whole years.
	Ages, TimePoints Range
	Sites            []Site
	Simulated        bool
}

// A Range is inclusive.
type Range struct{ Min, Max int }

func (r Range) String() string {
	if r.Min == r.Max {
		return fmt.Sprint(r.Min)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

// A Site is one source of training scans.
type Site struct {
	Name     string
	Subjects int
}

// A Record holds the figures, on held-out scans, of the procedure that made a pack.
type Record struct {
	// Method says how the subjects were split.
	Method string
	// Accuracy, Sensitivity and Specificity count every scan, split at a probability of one half.
	Accuracy, Sensitivity, Specificity float64
	AUC                                float64
	// AccuracyInterval and AUCInterval are 95% confidence intervals.
	AccuracyInterval, AUCInterval [2]float64
	CalibrationError              float64
	// Calls says who received each call.
	Calls Calls
}

// A Tally counts scans by their true group.
type Tally struct {
	Cases    int `json:"Autism"`
	Controls int `json:"Control"`
}

// Calls counts the held-out scans that received each call. The stored names
// date from when every pack was for autism.
type Calls struct {
	Case         Tally `json:"closer to autism group,omitzero"`
	Control      Tally `json:"closer to control group,omitzero"`
	Inconclusive Tally `json:"inconclusive,omitzero"`
}

// Of returns one call's tally.
func (c *Calls) Of(call Call) *Tally {
	return [...]*Tally{Case: &c.Case, Control: &c.Control, Inconclusive: &c.Inconclusive}[call]
}

// All adds up the three calls.
func (c *Calls) All() Tally {
	return Tally{c.Case.Cases + c.Control.Cases + c.Inconclusive.Cases, c.Case.Controls + c.Control.Controls + c.Inconclusive.Controls}
}

// Total counts both groups.
func (t Tally) Total() int { return t.Cases + t.Controls }

// Right returns how many of the held-out scans that received a call
// belonged to the group that it names, and how many received it.
func (r Record) Right(call Call) (right, total int) {
	tally := r.Calls.Of(call)
	switch call {
	case Case:
		right = tally.Cases
	case Control:
		right = tally.Controls
	}
	return right, tally.Total()
}

// ID names what a pack computes: two packs with the same ID give the same
// results. It is set once the pack has been encoded or decoded.
func (p *Pack) ID() string { return p.id }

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
