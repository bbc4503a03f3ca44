//go:build linux

package hwtest

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

// checkScreen sees that the monitor shows the rows, and that the keyboard turns its pages.
func checkScreen(t *testing.T, device *rig.Device, pack *modelpack.Pack, rows []row) {
	t.Helper()
	want := resultsState(t, pack, rows)
	showsPage := func(page int) bool {
		want.Page = page
		return showsScores(device.Screen(), want)
	}
	device.Press("esc")
	device.Until("the screen shows the first results", func() bool { return showsPage(0) })
	keep(t, "results", device.Screen())

	// The device pages forwards by itself, so only a step back proves the keyboard.
	device.Press("right")
	device.Press("right")
	device.Until("the screen shows the third page", func() bool { return showsPage(2) })
	device.Press("left")
	device.Until("the screen turns back a page", func() bool { return showsPage(1) || showsPage(3) })
	if !showsPage(1) {
		t.Error("the left arrow does not turn back")
	}
}

func resultsState(t *testing.T, pack *modelpack.Pack, rows []row) display.State {
	t.Helper()
	calls := map[string]modelpack.Call{"closer to autism group": modelpack.Case, "closer to control group": modelpack.Control}
	s := display.State{Screen: display.Results, SafeToRemove: true, Run: display.Run{SavedTo: "the stick"}}
	for _, r := range rows {
		if r["status"] != "ok" {
			s.Run.Refused = append(s.Run.Refused, display.Refusal{Name: r["file"], Cause: r["note"]})
			continue
		}
		s.Run.Scans = append(s.Run.Scans, display.Scan{
			Name: r["file"], Note: wording.Cautions(r["note"]), Probability: r.probability(t), Call: calls[r["call"]],
			Low: pack.Calibration.Low, High: pack.Calibration.High,
		})
	}
	return s
}

// awaitScores waits for the first page of results.
func awaitScores(t *testing.T, device *rig.Device, want display.State) {
	t.Helper()
	device.Until("the screen shows the results", func() bool { return showsScores(device.Screen(), want) })
}

func showsScores(screen *image.RGBA, want display.State) bool {
	other := want
	other.Run.Scans = slices.Clone(want.Run.Scans)
	for i := range other.Run.Scans {
		other.Run.Scans[i].Probability = 1 - other.Run.Scans[i].Probability
	}
	return shows(screen, want, other)
}

// shows looks only at the pixels that tell one state from another, since the
// rest of a screen holds such things as the time taken.
func shows(screen *image.RGBA, want, other display.State) bool {
	const contrast, tolerance = 64, 24 // 16 bits round colours, and a selected row is a little lighter
	near := func(a, b uint8, within int) bool { return int(max(a, b)-min(a, b)) <= within }
	wanted, unwanted := display.Render(want, screen.Rect.Size()).Pix, display.Render(other, screen.Rect.Size()).Pix
	telling, right := 0, 0
	for i := range wanted {
		if !near(wanted[i], unwanted[i], contrast) {
			telling++
			if near(screen.Pix[i], wanted[i], tolerance) {
				right++
			}
		}
	}
	return right > telling*9/10 // the edges of shapes round differently on arm64
}

func keep(t *testing.T, name string, screen image.Image) {
	t.Helper()
	var picture bytes.Buffer
	must(t, png.Encode(&picture, screen))
	must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), picture.Bytes(), 0o644))
}
