// Package uplink joins a site to its federation's coordinator. Fill in a
// [Client] with the site's [Enrolment], and call [Client.Run].
//
// The site only dials out. It speaks CBOR over HTTP, inside TLS 1.3 in which
// each side knows the other by its key alone. A GET that has to wait, like a
// poll, is answered within seconds all the same, so silence means a dead link.
//
//	POST /v1/poll               a Poll, answered by a Notice
//	GET  /v1/ping
//	GET  /v1/releases/{number}  a pack or firmware
//	GET  /v1/sums/{id}/task     a learn.Task
//	POST /v1/sums/{id}/{phase}  the site's message in a Phase
//	GET  /v1/sums/{id}/{phase}  the phase's outcome: 204 until it ends, 410 if the site is out
package uplink

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/modelpack"
)

// Limits in bytes. A masked vector has exactly the size that its task implies.
const (
	MaxMessage = 256 << 10
	MaxTask    = 256 << 20
	MaxRelease = 256 << 20
)

// A Phase is one exchange of a secure sum.
type Phase string

// The phases, in order.
const (
	PhaseKeys   Phase = "keys"   // an Entry, for the roster
	PhaseShares Phase = "shares" // sealed shares, for the site's inbox
	PhaseMasked Phase = "masked" // the bare masked vector, for the list of survivors
	PhaseUnmask Phase = "unmask" // the shares that take the masks off
)

// An Entry says that a site has its answer ready.
type Entry struct {
	Keys secagg.Keys
	// Joules is what the answer cost, to within a factor of √2, or 0 if that was not measured.
	Joules float64
}

// A Poll is a site's whole status. Each repeats everything, so losing one loses nothing.
type Poll struct {
	// Session changes when the site restarts, and Sequence orders a session's polls.
	Session  string
	Sequence uint64

	Status   Status
	MinSites int
	// Left is the last sum that the site declined or gave up, and Cause says why.
	Left, Cause string
	// Tried holds the refusal of each release by its number, or "" if it was installed.
	Tried map[uint64]string

	// WantsEnding asks for [Notice.Ending]. A site that does not know that field
	// would leave it out of Seen, and so never be kept waiting.
	WantsEnding bool `cbor:",omitempty"`

	// Seen, if set, asks the coordinator to hold its answer until it has another.
	Seen *Notice
}

// A Notice is what the coordinator wants of a site now. Any part may be zero.
type Notice struct {
	Sum   Invitation
	Offer Release
	// Ending tells of the last run that the site was asked into, from its end until another begins.
	Ending Ending `cbor:",omitzero"`
}

// An Ending says how a run ended, in two clauses.
type Ending struct {
	// Outcome is such as "run 2 has finished", and Pack such as "this site now runs its pack".
	Outcome, Pack string
}

// An Invitation asks a site into a sum, and stands for as long as the site is in it.
type Invitation struct {
	ID, Step string
	// Quorum is the fewest sites whose sum will be revealed.
	Quorum int
	// Fold is the site's, in a task that leaves whole sites out.
	Fold int `cbor:",omitempty"`
}

// A Status says what a site runs.
type Status struct {
	Packs          []PackStatus
	Firmware       string
	FirmwareSerial uint64
	// Ready means that it has training data. A Client sets it, from Client.Site.
	Ready bool
}

// A PackStatus names an installed pack.
type PackStatus struct {
	Name, ID, Atlas string
	Target          modelpack.Target `json:",omitempty"`
	Serial          uint64
	Simulated       bool `json:",omitempty"`
}

// A Kind is what a release holds.
type Kind string

// The kinds of release.
const (
	KindPack     Kind = "pack" // or an order to roll back to one
	KindFirmware Kind = "firmware"
)

// A Release describes a signed file. The site checks the signature; the uplink only carries it.
type Release struct {
	Kind Kind
	// Name is the pack's name or the firmware's version.
	Name string
	// ID, Atlas and Target are the pack's.
	ID, Atlas string
	Target    modelpack.Target `json:",omitempty"`
	// Serial is, for a roll-back, that of the order.
	Serial   uint64
	RollBack bool

	// Number, Size and SHA256 are filled in by the push.
	Number uint64
	Size   int
	SHA256 string
}

// Replaces reports whether two releases take the same place on a device.
func (r Release) Replaces(other Release) bool {
	return r.Kind == other.Kind && strings.EqualFold(r.Atlas, other.Atlas) && r.Target.Is(other.Target)
}

// Has reports whether the site runs the release, or something newer in its place.
func (s Status) Has(r Release) bool {
	if r.Kind == KindFirmware {
		return s.FirmwareSerial >= r.Serial
	}
	return slices.ContainsFunc(s.Packs, func(p PackStatus) bool {
		return strings.EqualFold(p.Atlas, r.Atlas) && p.Target.Is(r.Target) && (p.ID == r.ID || p.Serial >= r.Serial)
	})
}

var decoding, _ = cbor.DecOptions{MaxArrayElements: secagg.MaxSites, MaxMapPairs: 1024, MaxNestedLevels: 8}.DecMode()

// Decode reads one message of at most [MaxMessage] bytes.
func Decode(r io.Reader, message any) error {
	data, err := io.ReadAll(io.LimitReader(r, MaxMessage+1))
	if err != nil {
		return err
	}
	if len(data) > MaxMessage {
		return fmt.Errorf("the message is over %d KiB", MaxMessage>>10)
	}
	if err := decoding.Unmarshal(data, message); err != nil {
		return fmt.Errorf("the message cannot be read: %w", err)
	}
	return nil
}

// Line makes the other side's text one short, printable line, fit for a log or a screen.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.400s", text))
}
