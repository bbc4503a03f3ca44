// Package settings is what makes one clinic's card differ from another's.
//
// The root file system is the same on every card. The site's name, the owner's
// key and the first packs lie in one folder of the boot partition: the image
// builder fills it from [Settings.Files], and the device reads it with [Load].
package settings

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Where the running device finds its settings.
const (
	BootMount = "/boot"                  // the boot partition, mounted read-only
	Folder    = "boldbox"                // our folder in that partition
	Dir       = BootMount + "/" + Folder // what Load reads on the device
)

// Format goes up with any change after which Load would misread an older card.
// Such a card then refuses the new firmware.
const Format = 1

const (
	fileName      = "settings.json"
	maxSiteLength = 64
)

// Settings describes one clinic's device.
type Settings struct {
	Site   string            `json:"site"`
	Owner  ed25519.PublicKey `json:"owner"` // signs every pack that the device accepts
	Sensor Sensor            `json:"sensor"`

	// Without an Uplink, the device brings up no network.
	Uplink  *Uplink `json:"uplink,omitempty"`
	Network Network `json:"network,omitzero"`
}

// Sensor says how the INA219 power monitor is wired, if there is one.
type Sensor struct {
	Bus       string  `json:"bus"`
	Address   uint16  `json:"address"`
	ShuntOhms float64 `json:"shunt_ohms"`
}

// DefaultSensor is the common breakout board on pins 3 and 5 of the Pi's header.
var DefaultSensor = Sensor{Bus: "1", Address: 0x40, ShuntOhms: 0.1}

// Validate reports the first setting that a device could not work with.
func (s Settings) Validate() error {
	switch ohms := s.Sensor.ShuntOhms; {
	case strings.TrimSpace(s.Site) == "":
		return errors.New("the site has no name")
	case utf8.RuneCountInString(s.Site) > maxSiteLength:
		return fmt.Errorf("the site's name is longer than %d characters", maxSiteLength)
	case !utf8.ValidString(s.Site) || strings.ContainsFunc(s.Site, unicode.IsControl):
		return fmt.Errorf("the site's name %q is not one line of text", s.Site)
	case len(s.Owner) != ed25519.PublicKeySize:
		return fmt.Errorf("the owner's key has %d bytes, not %d", len(s.Owner), ed25519.PublicKeySize)
	case s.Sensor.Address < 0x40 || s.Sensor.Address > 0x4f:
		return fmt.Errorf("the sensor's address is %#x, but an INA219 answers at 0x40 to 0x4f", s.Sensor.Address)
	case !(ohms > 0) || math.IsInf(ohms, 0):
		return fmt.Errorf("the sensor's shunt is %g ohms, but must be a positive number", ohms)
	}
	return cmp.Or(s.Uplink.validate(), s.Network.validate(), s.Network.reaches(s.Uplink))
}

// Files returns the folder's content by path, for Load to read back.
func (s Settings) Files(packs [][]byte) (map[string][]byte, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{fileName: append(text, '\n')}
	for i, pack := range packs {
		files[fmt.Sprintf("packs/%03d.pack", i+1)] = pack
	}
	return files, nil
}

// Read reads the settings alone.
func Read(fsys fs.FS) (Settings, error) {
	text, err := fs.ReadFile(fsys, fileName)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{Sensor: DefaultSensor}
	if err := json.Unmarshal(text, &s); err != nil {
		return Settings{}, fmt.Errorf("%s: %w", fileName, err)
	}
	if err := s.Validate(); err != nil {
		return Settings{}, fmt.Errorf("%s: %w", fileName, err)
	}
	return s, nil
}

// Load reads the settings, and the packs in the order of their names. It leaves
// checking the packs to the caller.
func Load(fsys fs.FS) (s Settings, packs [][]byte, err error) {
	if s, err = Read(fsys); err != nil {
		return Settings{}, nil, err
	}
	// macOS leaves a "._" twin beside each file that it copies to a card.
	names, _ := fs.Glob(fsys, "packs/[^.]*.pack") // the pattern is valid
	for _, name := range names {
		pack, err := fs.ReadFile(fsys, name)
		if err != nil {
			return Settings{}, nil, err
		}
		packs = append(packs, pack)
	}
	return s, packs, nil
}
