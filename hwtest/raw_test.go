//go:build linux

package hwtest

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

var withRaw = flag.Bool("raw", false, "run TestScannersExports, which takes minutes")

// TestScannersExports gives the device three real DICOM runs, of which one is of a task.
func TestScannersExports(t *testing.T) {
	if !*withRaw {
		t.Skip("runs only with -raw")
	}
	sharedWorkstation(t)
	s, folder := abideWithoutFold1(t), t.TempDir()
	resources := filepath.Join(s.scans, "Resources")
	must(t, os.RemoveAll(resources))
	must(t, os.CopyFS(resources, os.DirFS(need.ABIDE(t, "Resources"))))
	must(t, os.CopyFS(resources, os.DirFS(need.Raw(t, "tissue"))))
	m := train(t, "raw", s.scans, s.labels)
	for _, name := range []string{"philips", "siemens", "siemens-implicit"} {
		must(t, os.CopyFS(filepath.Join(folder, name), os.DirFS(need.Raw(t, name))))
		exported, err := filepath.Glob(filepath.Join(folder, name, "*"))
		must(t, err)
		for i, file := range exported { // mtools takes minutes over thousands of long names
			must(t, os.Rename(file, filepath.Join(folder, name, fmt.Sprintf("IM%06d", i))))
		}
	}
	want := m.score(t, m.packFile, folder)
	for _, r := range want {
		r["file"] = filepath.Base(r["file"])
	}

	device, _ := m.boot(t, rig.Machine{Board: rig.Virt, Monitor: rig.HD})
	stick := rig.NewStick(t, os.DirFS(folder))
	device.Plug(stick)
	checkSummary(t, device.WaitFor("boldbox: stick done"), 2, true)
	files := stick.Files(t)
	report, err := fs.ReadFile(files, resultsFolder+"/run-0001/report.pdf")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "report.pdf"), report, 0o644))
	rows := parseTable(t, files[resultsFolder+"/run-0001/results.csv"].Data)
	if len(rows) != 3 || !strings.Contains(rows[0]["note"], "of a task") {
		t.Fatalf("want the task's refusal and two results, got %v", rows)
	}
	for _, r := range rows {
		t.Log(r["subject"], r["probability"])
		if strings.Contains(device.Console(), r["session"]) {
			t.Errorf("the log holds %s", r["session"])
		}
	}
	const tolerance = 0.01 // the registration's steps round differently on each processor
	compare(t, rows[1:], want[1:], tolerance, "status", "note", "sha256", "subject", "minutes", "validated")

	for _, step := range [][2]string{{"esc", "list"}, {"down", "selected"}, {"ret", "person"}} {
		first := device.Screen()
		device.Press(step[0])
		last, still := first, 0
		device.Until("the screen is at rest", func() bool {
			before := last
			if last, still = device.Screen(), still+1; !bytes.Equal(before.Pix, last.Pix) {
				still = 0
			}
			return still > 20
		})
		keep(t, step[1], last)
	}
}
