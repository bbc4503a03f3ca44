//go:build linux

package hwtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/image"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
)

// TestFirmware updates a device by stick, and then gives it an init that hangs.
func TestFirmware(t *testing.T) {
	m := small(t)
	owner := m.keys(t)
	m.run(t, "firmware", "-o", m.path("good.firmware"))
	good, err := os.ReadFile(m.path("good.firmware"))
	must(t, err)
	release, err := firmware.Describe(good, owner.Public())
	must(t, err)

	// This pack lies on /perm, where the first one lies on the boot partition.
	newer := *m.pack
	newer.Name, newer.Serial = "newer", m.pack.Serial+1
	pack, err := newer.Encode(owner.Owner)
	must(t, err)

	device, card := m.boot(t, rig.Machine{Board: rig.Virt})
	stick := rig.NewStick(t, fstest.MapFS{"Good.FIRMWARE": {Data: good}, "newer.pack": {Data: pack}})
	device.Plug(stick)
	_, packID, _ := strings.Cut(device.WaitFor("pack installed"), "installed ")
	device.WaitFor("firmware installed: " + release.String())
	device.WaitFor("stick done")
	failed := release
	failed.Serial, failed.TrialSeconds = release.Serial+1, 2
	broken, err := firmware.Seal(failed, hangingRoot(t), owner.Owner)
	must(t, err)
	brokenStick := rig.NewStick(t, fstest.MapFS{"broken.firmware": {Data: broken}})
	if strings.Contains(device.Console(), "restarting") {
		t.Fatal("the device restarted under a stick")
	}
	device.Pull(stick)

	device = device.Reboot(card)
	device.WaitFor("init: trying new firmware")
	device.WaitFor("boldbox: firmware " + release.String())
	device.WaitFor("ready, packs " + packID)
	device.WaitFor("firmware kept")
	checkOneSectorWritten(t, device)
	// The kernel's command line still names the old root, which is now the spare.
	device.Plug(brokenStick)
	device.WaitFor("firmware installed: " + failed.String())
	device.WaitFor("stick done")
	device.Pull(brokenStick)

	trial := device.Reboot(card)
	device = trial.Reboot(card)
	for _, want := range []string{"this init hangs", "has not come up healthy"} {
		if !strings.Contains(trial.Console(), want) {
			t.Errorf("the trial's console lacks %q:\n%s", want, trial.Console())
		}
	}
	device.WaitFor("boldbox: firmware " + release.String())
	device.WaitFor("fell back from firmware " + failed.String())
	device.WaitFor("ready, packs " + packID)

	// Only a device that still knows its owner gets as far as this refusal.
	files := m.scans(t, "scan.1D")
	files["broken.firmware"] = &fstest.MapFile{Data: broken}
	stick = rig.NewStick(t, files)
	device.Plug(stick)
	device.WaitFor(fmt.Sprint("firmware refused: ", firmware.ErrFailed))
	checkSummary(t, device.WaitFor("stick done"), 1, true)
	if table := stick.Files(t)[resultsFolder+"/run-0001/results.csv"]; table == nil || !bytes.Contains(table.Data, []byte(packID)) {
		t.Errorf("the scan was not scored by pack %s", packID)
	}
}

// checkOneSectorWritten sees that keeping an update did not go through the kernel's
// cache. All else is written in blocks of 1 KiB or more, so a lone sector stands out.
func checkOneSectorWritten(t *testing.T, device *rig.Device) {
	t.Helper()
	if written := device.Written(); written%1024 != 512 {
		t.Errorf("%d bytes were written, so cmdline.txt was not written as one sector", written)
	}
}

func hangingRoot(t *testing.T) []byte {
	t.Helper()
	const source = `package main; import "time"; func main() { println("this init hangs"); time.Sleep(time.Hour) }`
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "init.go"), []byte(source), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "init.go")
	build.Dir, build.Env, build.Stderr = dir, append(build.Environ(), "GOARCH=arm64", "CGO_ENABLED=0"), t.Output()
	must(t, build.Run())
	program, err := os.ReadFile(filepath.Join(dir, "init"))
	must(t, err)
	root, err := (&image.Kit{Init: program}).Root()
	must(t, err)
	return root
}
