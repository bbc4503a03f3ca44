//go:build linux

package hwtest

import (
	"bytes"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/hwtest/rig"
)

// seriesTolerance allows for a feature that two processors round to neighbouring
// int8 values. It is a tenth of the last digit that the screen shows.
const seriesTolerance = 0.001

// TestMainJob goes from a researcher's scans to results on a clinician's stick.
func TestMainJob(t *testing.T) {
	machine := rig.Machine{Board: rig.Board(*board), Monitor: rig.HD}
	machine.Board.Need(t)
	m, unseen := bestModel(t)
	vectorFolder := filepath.Join(t.TempDir(), "vectors")
	if _, stderr, err := m.try(t, "features", m.packFile, unseen, "-o", vectorFolder); err != nil {
		t.Logf("%s", stderr) // a real study has a few scans that a pack refuses
	}

	device := rig.Boot(t, machine, rig.CopyCard(t, m.image))
	if line := device.WaitFor("boldbox: ready"); !strings.HasSuffix(line, "kernel back end neon") {
		t.Errorf("the guest does not use NEON: %s", line)
	}
	keep(t, "ready", device.Screen())

	scans := rig.NewStick(t, os.DirFS(unseen))
	rows := score(t, device, scans, unseen)
	compare(t, rows, m.score(t, m.packFile, unseen), seriesTolerance, "status", "note", "sha256", "pack_id")
	checkScreen(t, device, m.pack, rows)
	pull(device, scans)

	vectors := rig.NewStick(t, os.DirFS(vectorFolder))
	scanned := len(rows)
	if rows = score(t, device, vectors, vectorFolder); len(rows) < scanned*9/10 {
		t.Errorf("%d scans gave only %d vectors", scanned, len(rows))
	}
	compare(t, rows, m.score(t, m.packFile, vectorFolder), 0, "status", "call", "output_0", "output_1", "sha256", "pack_id")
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
