package image

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/boldbox/boldbox/modelpack/version"
)

// Kit holds the parts of a card that take a toolchain or a download to get.
// Making a card from it takes neither.
type Kit struct {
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

// BuildKit compiles a kit from this module's source with the go command, which
// fetches and checks the modules that its cache lacks.
func BuildKit(ctx context.Context, source fs.FS) (*Kit, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("making a card needs Go, from https://go.dev/dl: %w", err)
	}
	dir, err := os.MkdirTemp("", "boldbox-kit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, source); err != nil {
		return nil, err
	}
	w := workspace(dir)

	kit := &Kit{Boot: map[string][]byte{}}
	if err := w.addBootFiles(ctx, kit); err != nil {
		return nil, err
	}
	if err := w.addPrograms(ctx, kit); err != nil {
		return nil, err
	}
	if kit.Boot["licences.txt"], err = w.licences(ctx); err != nil {
		return nil, err
	}
	return kit, nil
}

// workspace is a folder with a copy of the module.
type workspace string

func (w workspace) addBootFiles(ctx context.Context, kit *Kit) error {
	for module, names := range bootFiles {
		if _, err := w.run(ctx, "mod", "download", module); err != nil {
			return err
		}
		dir, err := w.run(ctx, "list", "-m", "-f", "{{.Dir}}", module)
		if err != nil {
			return err
		}
		for _, name := range names {
			if kit.Boot[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w workspace) addPrograms(ctx context.Context, kit *Kit) error {
	bin := filepath.Join(string(w), "bin") + string(filepath.Separator)
	link := "-ldflags=-s -w -X=github.com/boldbox/boldbox/modelpack/version.linked=" + version.String()
	if _, err := w.run(ctx, append([]string{"build", link, "-o", bin}, programs...)...); err != nil {
		return err
	}
	var errInit, errAppliance, errDHCP error
	kit.Init, errInit = os.ReadFile(bin + "init")
	kit.Appliance, errAppliance = os.ReadFile(bin + "device")
	kit.DHCP, errDHCP = os.ReadFile(bin + "dhcp")
	return errors.Join(errInit, errAppliance, errDHCP)
}

// run calls the go command for a Cortex-A72, whatever the user's own settings
// say, and such that the result does not depend on where it ran.
func (w workspace) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = string(w)
	cmd.Env = append(cmd.Environ(), "GOOS=linux", "GOARCH=arm64", "GOARM64=v8.0", "CGO_ENABLED=0",
		"GOEXPERIMENT=", "GOWORK=off", "GOFLAGS=-mod=readonly -trimpath -buildvcs=false")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
