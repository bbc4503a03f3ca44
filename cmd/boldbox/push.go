package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

type pushCmd struct {
	File     string `arg:"" help:"A pack, or a .firmware file."`
	Rollback bool   `help:"Send the sites back to this pack, although they have a newer one."`
	Force    bool   `help:"Push a pack even if it is not shown to beat chance."`
	Wait     bool   `help:"Wait until every site has it, and fail if any does not take it."`
}

func (c pushCmd) Run(ctx context.Context, h *home) error {
	registry, err := coordinator.OpenRegistry(h.stateDir())
	if err != nil {
		return err
	}
	read := c.pack
	if firmware.IsFileName(c.File) {
		read = c.firmware
	}
	release, data, err := read(h)
	if err != nil {
		return err
	}
	if err := checkNewest(registry, release); err != nil {
		return err
	}
	if release, err = registry.Push(release, data); err != nil {
		return err
	}
	if c.Rollback {
		notify("pushed a roll-back to %s", printable(release.Name))
	} else {
		notify("pushed %s %s", release.Kind, printable(release.Name))
	}
	return h.followRollout(ctx, release, c.Wait)
}

func (c pushCmd) pack(h *home) (release uplink.Release, data []byte, err error) {
	if strings.HasSuffix(strings.ToLower(c.File), ".rollback") {
		return release, nil, errors.New("a .rollback file is for a stick: give the pack itself to `boldbox push --rollback`")
	}
	pack, data, err := h.testedPack(c.File)
	if err != nil {
		return release, nil, err
	}
	if err := checkProven(c.File, pack, c.Force); err != nil {
		return release, nil, err
	}
	if pack.Cohort.Simulated {
		notify("%s was trained on SIMULATED data; only a roll-back lets it replace a real pack", printable(pack.Name))
	}
	if release = coordinator.Describe(pack); c.Rollback {
		release.RollBack = true
		release.Serial, err = h.keys.NextSerial()
		data = packstore.RollBack(data, release.Serial, h.keys.Owner)
	}
	return release, data, err
}

// checkProven holds back a pack that would give a clinic no calls, unless it is forced.
func checkProven(path string, pack *modelpack.Pack, force bool) error {
	switch {
	case pack.Record.BeatsChance():
	case force:
		notify("%s: %s", path, wording.Unproven)
	default:
		return fmt.Errorf("%s is not shown to beat chance, and would call every scan inconclusive: %s\nTrain it on more subjects, or add --force to send it all the same",
			path, wording.WhyUnproven(pack.Record))
	}
	return nil
}

// testedPack returns a pack as the user's devices will get it, once it has passed its self-test.
func (h *home) testedPack(path string) (pack *modelpack.Pack, data []byte, err error) {
	if data, err = h.ownPack(path); err != nil {
		return nil, nil, err
	}
	if pack, err = modelpack.Decode(data, h.keys.Public()); err != nil {
		return nil, nil, err
	}
	return pack, data, pack.SelfTest()
}

func (c pushCmd) firmware(h *home) (release uplink.Release, data []byte, err error) {
	if c.Rollback {
		return release, nil, errors.New("--rollback is for packs: to go back to older firmware, sign it afresh with that version's `boldbox firmware`")
	}
	file, err := os.Open(c.File)
	if err != nil {
		return release, nil, err
	}
	defer file.Close()
	if data, err = io.ReadAll(io.LimitReader(file, firmware.MaxSize+1)); err != nil {
		return release, nil, err
	}
	about, err := firmware.Describe(data, h.keys.Public())
	if err != nil {
		return release, nil, fmt.Errorf("%s: %w", c.File, err)
	}
	return uplink.Release{Kind: uplink.KindFirmware, Name: about.Version, Serial: about.Serial}, data, nil
}

// checkNewest refuses an older pack before the registry does, so that the error can suggest --rollback.
func checkNewest(registry *coordinator.Registry, release uplink.Release) error {
	if release.Kind != uplink.KindPack {
		return nil
	}
	last, found, err := lastPushed(registry, release.Replaces)
	if found && (last.Serial > release.Serial || last.Serial == release.Serial && last.ID != release.ID) {
		return fmt.Errorf("%s is older than the last push, of %s: to send the sites to it all the same, add --rollback", printable(release.Name), printable(last.Name))
	}
	return err
}

// lastPushed finds the latest pack that is wanted.
func lastPushed(registry *coordinator.Registry, wanted func(uplink.Release) bool) (last uplink.Release, found bool, err error) {
	releases, err := registry.Releases()
	for _, release := range slices.Backward(releases) {
		if release.Kind == uplink.KindPack && wanted(release) {
			return release, true, err
		}
	}
	return last, false, err
}
