// Package firmware replaces the device's software, and returns to the old if
// the new does not come up healthy.
//
// The workstation calls [Seal]. The appliance calls [Open], [Updater.Install]
// and [Updater.Run]. Init calls [Card.BeginTrial] and [Card.Guard].
//
// A card has two roots, and cmdline.txt names the one that boots. An update is
// written to the other. At the next boot the old init notes that it has been
// tried, and hands over to it. Only a healthy appliance then changes the one
// digit in cmdline.txt, so any restart before that ends in the old root.
package firmware

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/signed"
)

// MaxSize limits a firmware file, which a device holds in memory to verify it.
const MaxSize = 64 << 20

// The causes for which firmware is refused, besides those of package signed.
var (
	ErrTooLarge = fmt.Errorf("too large: the limit is %d MiB", MaxSize>>20)
	ErrOlder    = errors.New("older than the one installed")
	ErrFailed   = errors.New("no newer than one that failed to start here")
	ErrPlatform = errors.New("not for this card")
	ErrOnTrial  = errors.New("too early: the last update is still on trial")
	ErrNotKept  = errors.New("could not be written to the card")
)

// The payload is a Release as one line of JSON, and then the root file system.
var format = signed.Format{Kind: "firmware", Version: 1}

// A Release describes one root file system.
type Release struct {
	Version string `json:"version"`
	Serial  uint64 `json:"serial"` // its place in the owner's order

	// The boot partition has no second copy, so it is never updated, and these must match it.
	Kernel   string `json:"kernel"`
	Settings int    `json:"settings"` // their format

	// TrialSeconds is how long it may take to prove healthy.
	TrialSeconds int `json:"trial_seconds"`
}

func (r Release) String() string { return fmt.Sprintf("%s (serial %d)", r.Version, r.Serial) }

// IsFileName reports whether a file's name is that of firmware.
func IsFileName(name string) bool { return strings.EqualFold(path.Ext(name), ".firmware") }

// Seal returns the firmware file for a root file system.
func Seal(r Release, root []byte, owner ed25519.PrivateKey) ([]byte, error) {
	line, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	data := format.Seal(slices.Concat(line, []byte("\n"), root), owner)
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the firmware is %w", ErrTooLarge)
	}
	return data, nil
}

// Describe checks that the owner signed a firmware file, and says what it holds.
func Describe(data []byte, owner ed25519.PublicKey) (Release, error) {
	r, _, err := unseal(data, owner)
	return r, err
}

func unseal(data []byte, owner ed25519.PublicKey) (r Release, root []byte, err error) {
	if len(data) > MaxSize {
		return Release{}, nil, fmt.Errorf("the firmware is %w", ErrTooLarge)
	}
	payload, _, err := format.Open(data, owner)
	if err != nil {
		return Release{}, nil, err
	}
	line, root, _ := bytes.Cut(payload, []byte("\n"))
	if json.Unmarshal(line, &r) != nil || r.TrialSeconds <= 0 || len(root) == 0 {
		return Release{}, nil, fmt.Errorf("the firmware is %w: it lacks its description or its software", signed.ErrDamaged)
	}
	return r, root, nil
}

// Cause describes a refusal for a log, with nothing taken from the file.
func Cause(err error) string {
	return signed.Cause(err, "firmware", ErrTooLarge, ErrOlder, ErrFailed, ErrPlatform, ErrOnTrial, ErrNotKept)
}
