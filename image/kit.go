package image

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/boldbox/boldbox/image/internal/toolchain"
)

// Kit holds the parts of a card that take a toolchain or a download to get.
// Making a card from it takes neither.
type Kit struct {
	Version   string
	Boot      map[string][]byte // kernel, firmware, device trees and licences, by path
	Init      []byte            // the arm64 build of image/init
	Appliance []byte            // the arm64 build of appliance/device
	DHCP      []byte            // the arm64 build of gokrazy's client, which also sets a static address
}

// bootFiles are what a Pi 4, 400 or Compute Module 4 loads, by Go module. Their
// first-stage loader is in an EEPROM, which a card of ours never rewrites.
var bootFiles = map[string][]string{
	"github.com/gokrazy/firmware": {"start4.elf", "fixup4.dat"},
	"github.com/gokrazy/kernel.rpi": {
		"vmlinuz", "bcm2711-rpi-4-b.dtb", "bcm2711-rpi-400.dtb", "bcm2711-rpi-cm4.dtb",
	},
}

// programs are the packages behind Kit.Init, Kit.Appliance and Kit.DHCP.
var programs = []string{"./image/init", "./appliance/device", "github.com/gokrazy/gokrazy/cmd/dhcp"}

// LicencesFile is the boot file with the terms of all that a card holds.
const LicencesFile = "licences.txt"

// BuildKit compiles a kit from this module's source with the go command, which
// fetches and checks the modules that its cache lacks.
func BuildKit(ctx context.Context, source fs.FS, version string) (*Kit, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("making a card needs Go, from https://go.dev/dl, or the boldbox of a release archive: %w", err)
	}
	dir, err := os.MkdirTemp("", "boldbox-kit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, source); err != nil {
		return nil, err
	}
	pi, kit := onPi(dir), &Kit{Version: version, Boot: map[string][]byte{}}
	if err := kit.addBootFiles(ctx, pi); err != nil {
		return nil, err
	}
	if err := kit.addPrograms(ctx, pi); err != nil {
		return nil, err
	}
	kit.Boot[LicencesFile], err = pi.Licences(ctx, slices.AppendSeq(slices.Clone(programs), maps.Keys(bootFiles))...)
	return kit, err
}

func onPi(dir string) toolchain.Target { return toolchain.Target{Dir: dir, OS: "linux", Arch: "arm64"} }

func (k *Kit) addBootFiles(ctx context.Context, pi toolchain.Target) error {
	for module, names := range bootFiles {
		dir, err := pi.ModuleDir(ctx, module)
		if err != nil {
			return err
		}
		for _, name := range names {
			if k.Boot[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *Kit) addPrograms(ctx context.Context, pi toolchain.Target) error {
	bin := filepath.Join(pi.Dir, "bin") + string(filepath.Separator)
	if err := pi.Build(ctx, k.Version, bin, programs...); err != nil {
		return err
	}
	var errInit, errAppliance, errDHCP error
	k.Init, errInit = os.ReadFile(bin + "init")
	k.Appliance, errAppliance = os.ReadFile(bin + "device")
	k.DHCP, errDHCP = os.ReadFile(bin + "dhcp")
	return errors.Join(errInit, errAppliance, errDHCP)
}
