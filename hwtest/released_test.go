//go:build linux

package hwtest

import (
	"flag"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/simulate"
)

var released = flag.String("released", "", "the boldbox of an earlier release, whose card TestReleasedCard updates")

// TestReleasedCard follows a clinic whose key, packs and card an earlier release made.
func TestReleasedCard(t *testing.T) {
	if *released == "" {
		t.Skip("needs an earlier release: give -released PROGRAM")
	}
	// The owner replaces the program, and keeps the home folder with the key.
	old, current := workstation(t.TempDir()), workstation(t.TempDir())
	program, err := filepath.Abs(*released)
	must(t, err)
	must(t, os.Symlink(program, old.path("boldbox")))
	must(t, os.Symlink(sharedWorkstation(t).path("boldbox"), current.path("boldbox")))
	must(t, os.Symlink(old.path("home"), current.path("home")))

	m := &model{image: old.path("card.img"), study: simulate.New(simulate.Config{Subjects: simulatedSubjects, Regions: 40, TimePoints: 80, Effect: 2})}
	cohort := t.TempDir()
	must(t, m.study.Write(cohort))
	trainPack := func(w workstation, name, seed string) (id string) {
		w.run(t, "train", cohort, "--labels", filepath.Join(cohort, simulate.Table), "--seed", seed, "-o", w.path(name))
		pack, err := modelpack.Open(w.path(name), w.keys(t).Public())
		must(t, err)
		return pack.ID()
	}
	firstID, secondID := trainPack(old, "first.pack", "1"), trainPack(old, "second.pack", "2")
	old.run(t, "image", "--pack", "first.pack", "--site", site, "-o", m.image)
	scans := m.scans(t, numbered(3)...)
	must(t, os.CopyFS(old.path("scans"), scans))

	device, card := m.boot(t, rig.Machine{Board: rig.Virt})
	if !strings.Contains(device.Console(), "ready, packs "+firstID) {
		t.Fatal("the card does not start with its first pack")
	}
	install := func(w workstation, name, line string) {
		t.Helper()
		data, err := os.ReadFile(w.path(name))
		must(t, err)
		stick := rig.NewStick(t, fstest.MapFS{name: {Data: data}})
		device.Plug(stick)
		device.WaitFor(line)
		device.WaitFor("stick done")
		device.Pull(stick)
	}
	// update ends with a power cut, after which the card must start the new firmware by itself.
	update := func(name, packID string) {
		t.Helper()
		current.run(t, "firmware", "-o", name)
		data, err := os.ReadFile(current.path(name))
		must(t, err)
		release, err := firmware.Describe(data, current.keys(t).Public())
		must(t, err)
		install(current, name, "firmware installed: "+release.String())
		device = device.Reboot(card)
		device.WaitFor("init: trying new firmware")
		device.WaitFor("ready, packs " + packID)
		device.WaitFor("firmware kept: " + release.String())
		checkOneSectorWritten(t, device)
		device.CutPower()
		device = rig.Boot(t, device.Machine, card)
		device.WaitFor("boldbox: firmware " + release.String())
		device.WaitFor("ready, packs " + packID)
		if console := device.Console(); strings.Contains(console, "trying new firmware") || strings.Contains(console, "boldbox: card:") {
			t.Fatal("the update was not kept, or /perm is not sound")
		}
	}
	scoresLike := func(w workstation, pack, packID string) {
		t.Helper()
		stick := rig.NewStick(t, scans)
		checkSummary(t, visit(device, stick), len(scans), true)
		want := w.score(t, pack, old.path("scans"))
		for i, got := range checkServed(t, scans, stick.Files(t)) {
			if got["pack_id"] != packID || got["call"] != want[i]["call"] || math.Abs(got.probability(t)-want[i].probability(t)) > 0.01 {
				t.Errorf("the device gives %v, and the pack's maker %v", got, want[i])
			}
		}
	}

	install(old, "second.pack", "pack installed "+secondID)
	update("first.firmware", secondID)
	scoresLike(old, "second.pack", secondID)
	install(old, "first.pack", "pack refused: older than the one installed")

	// The release's own lines are still in the log on /perm.
	stick := rig.NewStick(t, fstest.MapFS{"boldbox-log": {}})
	visit(device, stick)
	if history, err := fs.ReadFile(stick.Files(t), "boldbox-log-0001.log"); !strings.Contains(string(history), "pack installed "+secondID) {
		t.Errorf("the log has lost its past (%v):\n%s", err, history)
	}

	thirdID := trainPack(current, "third.pack", "3")
	install(current, "third.pack", "pack installed "+thirdID)
	update("second.firmware", thirdID)
	scoresLike(current, "third.pack", thirdID)
}
