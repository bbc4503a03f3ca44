//go:build linux

package hwtest

import (
	"image"
	"image/color"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/appliance/selftest"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/hwtest/rig"
)

func TestEnergyAndSelfTest(t *testing.T) {
	m := small(t)
	dir := t.TempDir()
	m.run(t, "selftest", "--quick", dir)
	device, _ := m.boot(t, rig.Machine{Board: rig.Virt, Monitor: rig.Monitor{Width: 800, Height: 480, Depth: 32}, Guest: "hwtest/i2cfuse"})
	checkEnergy(t, m, device)
	checkSelfTest(t, device, rig.NewStick(t, os.DirFS(dir)))
}

func checkEnergy(t *testing.T, m *model, device *rig.Device) {
	t.Helper()
	keep(t, "energy-measuring", device.Screen())
	if line := device.WaitFor("for pack " + m.pack.ID()); !strings.Contains(line, "energy measured") {
		t.Fatal(line)
	}
	stick := rig.NewStick(t, m.scans(t, "a.1D"))
	before := stick.Files(t)
	keep(t, "energy-ready", device.Screen())
	device.Plug(stick)
	device.WaitFor("boldbox: stick done")
	r := checkServed(t, before, stick.Files(t))[0]
	figure := func(column string) float64 { return number(t, r[column]) }
	for _, stage := range []string{"scan", "reading", "features", "network"} {
		if !(figure(stage+"_mj") > 0 && figure(stage+"_uncertainty_mj") > 0) {
			t.Errorf("%s: %v", stage, r)
		}
	}
	scan := reported{figure("scan_mj") / 1000, figure("scan_above_idle_mj") / 1000, figure("scan_ms") / 1000}
	t.Logf("the scan: %+v", scan)
	if err := scan.followsLoad(leastForAScan); err != nil || figure("run_mj") <= 0 {
		t.Errorf("the scan's energy: %v: %v", err, r)
	}
	// The page of a stick's only scan opens by itself.
	device.Until("a scan's page shows the table's energy", func() bool {
		// The table's figures are rounded already, so the screen's may round either way.
		screen, nudges := device.Screen(), []float64{1, 0.9999, 1.0001}
		return slices.ContainsFunc(nudges, func(a float64) bool {
			return slices.ContainsFunc(nudges, func(b float64) bool {
				return showsEnergy(screen, a*figure("scan_mj"), b*figure("scan_uncertainty_mj"))
			})
		})
	})
	keep(t, "energy-detail", device.Screen())
	pull(device, stick)
}

func checkSelfTest(t *testing.T, device *rig.Device, stick *rig.Stick) {
	t.Helper()
	device.Plug(stick)
	device.WaitFor("self-test: checking display")
	device.Until("the test pattern shows", func() bool { return device.Screen().RGBAAt(1, 1) == color.RGBA{255, 255, 255, 255} })
	keep(t, "selftest-pattern", device.Screen())
	device.WaitFor("self-test: checking reference network")
	keep(t, "selftest-progress", device.Screen())
	device.WaitFor("boldbox: stick done")
	keep(t, "selftest-done", device.Screen())
	files := stick.Files(t)
	report := files[resultsFolder+"/selftest-0001.txt"]
	if report == nil || len(files) != 1 {
		t.Fatalf("want just the report, and no %s; the stick has %d files", selftest.RequestFile, len(files))
	}
	t.Logf("%s", report.Data)
	for _, want := range []string{
		"dummy-virt", "This is an emulator", "ok      display: /dev/fb0 has 800 × 480, 32 bits", "same bits as neon; neon is in use",
		"ok      USB", "ok      card", "ok      I2C and INA219: the board draws", "absent  uplink: not set up", "qcnn on 1 to 2 cores", " mJ",
		"absent  raw scan: the quick test",
	} {
		if !strings.Contains(string(report.Data), want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	figures := benchFigures(t, string(report.Data))
	if len(figures) != 2 {
		t.Errorf("%d benchmarks give their power, want the pack's and the reference's", len(figures))
	}
	for _, benchmark := range figures {
		if err := benchmark.followsLoad(leastForABenchmark); err != nil {
			t.Error("a benchmark: ", err)
		}
	}
}

// showsEnergy looks for the figure in the lower line of the banner's right end.
func showsEnergy(screen *image.RGBA, millijoules, uncertainty float64) bool {
	want := display.Render(display.State{
		Screen: display.Results, Detail: &display.Detail{}, SafeToRemove: true,
		Run: display.Run{Scans: []display.Scan{{}}, SavedTo: "the stick", ScanEnergy: display.Energy{Joules: millijoules / 1000, Uncertainty: uncertainty / 1000}},
	}, screen.Rect.Size())
	for y := 406; y < 427; y++ {
		for x := 520; x < 780; x++ {
			if screen.RGBAAt(x, y) != want.RGBAAt(x, y) {
				return false
			}
		}
	}
	return true
}
