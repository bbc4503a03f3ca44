package image

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"

	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/appliance/settings"
)

// trialSeconds is many times what a start takes, since a trial is never repeated.
const trialSeconds = 300

// Firmware returns the signed file that brings a device's software to this kit's.
func (k *Kit) Firmware(serial uint64, owner ed25519.PrivateKey) ([]byte, error) {
	root, err := k.Root()
	if err != nil {
		return nil, err
	}
	return firmware.Seal(k.release(serial), root, owner)
}

func (k *Kit) release(serial uint64) firmware.Release {
	kernel := sha256.Sum256(k.Boot["vmlinuz"])
	return firmware.Release{
		Version: k.Version, Serial: serial,
		Kernel: fmt.Sprintf("%x", kernel[:8]), Settings: settings.Format,
		TrialSeconds: trialSeconds,
	}
}
