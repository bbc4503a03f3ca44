//go:build linux

package hwtest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/trainer/simulate"
)

// TestFMRIPrepFolder gives the device a pipeline's folder as it is: three people, five images.
func TestFMRIPrepFolder(t *testing.T) {
	const first = simulatedSubjects
	m, folder := trainSimulated(t, 24, true), t.TempDir()
	must(t, m.study.WriteFMRIPrep(filepath.Join(folder, "derivatives", "fmriprep"),
		simulate.Acquisition{Subject: first, Run: 1}, simulate.Acquisition{Subject: first, Run: 2},
		simulate.Acquisition{Subject: first + 1}, simulate.Acquisition{Subject: first + 1, Task: "faces"},
		simulate.Acquisition{Subject: first + 2, Motion: 0.25}))
	want := m.score(t, m.packFile, folder)
	for _, r := range want {
		r["file"] = filepath.Base(r["file"])
	}

	device, _ := m.boot(t, rig.Machine{Board: rig.Virt, Monitor: rig.HD})
	stick := rig.NewStick(t, os.DirFS(folder))
	device.Plug(stick)
	checkSummary(t, device.WaitFor("boldbox: stick done"), 3, true)
	files := stick.Files(t)
	for _, name := range []string{"results.csv", "report.pdf"} {
		content, err := fs.ReadFile(files, resultsFolder+"/run-0001/"+name)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), name), content, 0o644))
	}
	rows := parseTable(t, files[resultsFolder+"/run-0001/results.csv"].Data)
	if len(rows) != 3 {
		t.Fatalf("three people have %d rows", len(rows))
	}
	for i, runs := range []string{"2", "1", "1"} {
		r := rows[i]
		if r["file"] = filepath.Base(r["file"]); r["subject"] != simulate.Label(first+i) || r["runs"] != runs || r["minutes"] == "" || r["mean_fd"] == "" {
			t.Errorf("want %s runs of %s, with minutes and motion: %v", runs, simulate.Label(first+i), r)
		}
	}
	compare(t, rows, want, seriesTolerance, "status", "call", "note", "sha256", "subject", "runs", "minutes", "mean_fd", "validated")

	list := resultsState(t, m.pack, rows)
	list.Notices = []display.Notice{{Title: "Some files were passed over"}}
	device.Press("esc")
	awaitScores(t, device, list)
	keep(t, "people", device.Screen())
	device.Press("ret")
	list.Detail = &display.Detail{}
	awaitScores(t, device, list)
	last := device.Screen()
	device.Until("the page is whole", func() bool { // it is painted from the top, where the scores are
		before := last
		last = device.Screen()
		return bytes.Equal(before.Pix, last.Pix)
	})
	keep(t, "person", last)
}
