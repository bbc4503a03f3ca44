//go:build linux

package hwtest

import (
	"bytes"
	"flag"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/hwtest/rig"
)

var board = flag.String("board", string(rig.Virt), "the machine to emulate: virt or raspi4b")

// seriesTolerance allows for a feature that two processors round to neighbouring
// int8 values. It is a tenth of the last digit that the screen shows.
const seriesTolerance = 0.001

// TestMainJob goes from a researcher's scans to results on a clinician's stick.
func TestMainJob(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a pack and boots a card")
	}
	rig.Board(*board).Need(t)
	w := newWorkstation(t)
	study := newStudy(t)
	w.run(t, "train", study.scans, "--labels", study.labels, "-o", "model.pack")
	if _, stderr, err := w.try(t, "features", "model.pack", study.unseen, "-o", "vectors"); err != nil {
		t.Logf("%s", stderr) // a real study has a few scans that a pack refuses
	}
	w.run(t, "image", "--pack", "model.pack", "--site", "Test clinic", "-o", "card.img")
	pack := w.openPack(t, "model.pack")
	if pack.Cohort.Subjects > study.training {
		t.Fatalf("the pack learnt from %d subjects, but only %d were for training", pack.Cohort.Subjects, study.training)
	}

	device := rig.Boot(t, rig.Board(*board), w.path("card.img"))
	if line := device.WaitFor("boldbox: ready"); !strings.HasSuffix(line, "kernel back end neon") {
		t.Errorf("the guest does not use NEON: %s", line)
	}
	keep(t, "ready", device.Screen())

	scans := rig.NewStick(t, os.DirFS(study.unseen))
	rows := score(t, device, scans, study.unseen)
	compare(t, rows, w.score(t, study.unseen), seriesTolerance, "status", "note", "sha256", "pack_id")
	checkScreen(t, device, pack, rows)
	device.Pull(scans)
	device.WaitFor("boldbox: stick removed")
	if strings.Count(device.Console(), "now listening on") != strings.Count(device.Console(), "now listening on /run/") {
		t.Error("gokrazy listens on the network")
	}

	// A clinic switches off at the wall.
	device.CutPower()
	device = rig.Boot(t, rig.Board(*board), w.path("card.img"))

	vectors := rig.NewStick(t, os.DirFS(w.path("vectors")))
	scanned := len(rows)
	if rows = score(t, device, vectors, w.path("vectors")); len(rows) < scanned*9/10 {
		t.Errorf("%d scans gave only %d vectors", scanned, len(rows))
	}
	compare(t, rows, w.score(t, w.path("vectors")), 0, "status", "call", "output_0", "output_1", "sha256", "pack_id")
}

// score plugs in a stick made from a folder, and returns the table that the
// device adds to it.
func score(t *testing.T, device *rig.Device, stick *rig.Stick, folder string) []row {
	t.Helper()
	device.Plug(stick)
	t.Log(device.WaitFor("boldbox: stick done"))
	files := stick.Files(t)

	inputs, err := os.ReadDir(folder)
	must(t, err)
	for _, input := range inputs {
		want, err := os.ReadFile(filepath.Join(folder, input.Name()))
		must(t, err)
		if got, err := fs.ReadFile(files, input.Name()); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s changed on the stick: %v", input.Name(), err)
		}
	}
	table, err := fs.ReadFile(files, "boldbox-results/run-0001/results.csv")
	must(t, err)
	rows := parseTable(t, table)
	if len(rows) != len(inputs) {
		t.Fatalf("results.csv has %d rows for %d files", len(rows), len(inputs))
	}
	return rows
}

// compare checks the device's rows against the workstation's: the probability to
// a tolerance, and the named columns exactly.
func compare(t *testing.T, device, workstation []row, tolerance float64, columns ...string) {
	t.Helper()
	if len(device) != len(workstation) {
		t.Fatalf("the device has %d rows, the workstation %d", len(device), len(workstation))
	}
	scored, largest := 0, 0.0
	for i, got := range device {
		want := workstation[i]
		if got["file"] != filepath.Base(want["file"]) {
			t.Fatalf("row %d is %s on the device, %s on the workstation", i+1, got["file"], want["file"])
		}
		for _, column := range columns {
			if value, ok := got[column]; !ok || value != want[column] {
				t.Errorf("%s: %s is %q on the device, %q on the workstation", got["file"], column, value, want[column])
			}
		}
		if got["status"] == "ok" && want["status"] == "ok" {
			scored++
			largest = max(largest, math.Abs(got.probability(t)-want.probability(t)))
		}
	}
	t.Logf("%d of %d scored; probabilities differ by up to %g", scored, len(device), largest)
	if !(largest <= tolerance) || scored < len(device)*9/10 {
		t.Errorf("want nine in ten scored, and differences of at most %g", tolerance)
	}
}
