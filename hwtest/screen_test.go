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
	"github.com/boldbox/boldbox/modelpack"
)

// checkScreen sees that the monitor shows the rows, and that the keyboard turns its pages.
func checkScreen(t *testing.T, device *rig.Device, pack *modelpack.Pack, rows []row) {
	t.Helper()
	want := resultsState(t, pack, rows)
	shows := func(page int) bool {
		want.Page = page
		return showsScores(device.Screen(), want)
	}
	device.Press("home")
	device.Until("the screen shows the first results", func() bool { return shows(0) })
	keep(t, "results", device.Screen())

	// The device pages forwards by itself, so only a step back proves the keyboard.
	device.Press("right")
	device.Press("right")
	device.Until("the screen shows the third page", func() bool { return shows(2) })
	device.Press("left")
	device.Until("the screen turns back a page", func() bool { return shows(1) || shows(3) })
	if !shows(1) {
		t.Error("the left arrow does not turn back")
	}
}

func resultsState(t *testing.T, pack *modelpack.Pack, rows []row) display.State {
	t.Helper()
	calls := map[modelpack.Call]display.Call{modelpack.Autism: display.Autism, modelpack.Control: display.Control}
	s := display.State{Screen: display.Results, SafeToRemove: true, Run: display.Run{SavedTo: "the stick"}}
	for _, r := range rows {
		if r["status"] != "ok" {
			s.Run.Refused = append(s.Run.Refused, display.Refusal{Name: r["file"], Cause: r["note"]})
			continue
		}
		s.Run.Scans = append(s.Run.Scans, display.Scan{
			Name: r["file"], Note: r["note"], Probability: r.probability(t), Call: calls[modelpack.Call(r["call"])],
			Low: pack.Calibration.Low, High: pack.Calibration.High,
		})
	}
	return s
}

// showsScores looks only at the pixels that other probabilities would change,
// since the rest of a screen holds such things as the time taken.
func showsScores(screen *image.RGBA, s display.State) bool {
	want := display.Render(s, screen.Rect.Size())
	s.Run.Scans = slices.Clone(s.Run.Scans)
	for i := range s.Run.Scans {
		s.Run.Scans[i].Probability = 1 - s.Run.Scans[i].Probability
	}
	other := display.Render(s, screen.Rect.Size())

	telling, right := 0, 0
	for i := range want.Pix {
		if want.Pix[i] != other.Pix[i] {
			telling++
			if screen.Pix[i] == want.Pix[i] {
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
