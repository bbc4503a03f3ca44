package display

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/internal/wording"
)

var screens = flag.String("screens", "", "write a picture of every screen to this folder")

var (
	panel7 = image.Pt(800, 480)
	fullHD = image.Pt(1920, 1080)
	sizes  = []image.Point{{640, 480}, panel7, {1024, 600}, {1280, 720}, {1280, 1024}, {1080, 1920}, fullHD, {3840, 2160}}
)

func composed(s State, size image.Point) *canvas {
	return compose(image.NewRGBA(image.Rectangle{Max: size}), s)
}

// words returns the lines of text on a screen.
func words(s State, size image.Point) []string {
	var lines []string
	for _, l := range composed(s, size).labels {
		lines = append(lines, string(l.text))
	}
	return lines
}

// misplaced reports text that leaves the screen's margins or touches other text.
func misplaced(s State, size image.Point) error {
	c := composed(s, size)
	safe := image.Rect(c.pixels(margin/2), 0, size.X-c.pixels(margin/2), size.Y)
	inked := make([]image.Rectangle, len(c.labels))
	for i, l := range c.labels {
		for place, ink := range l.inks {
			inked[i] = inked[i].Union(trim(ink).Add(place.Min.Sub(ink.Rect.Min)))
		}
		if !inked[i].In(safe) {
			return fmt.Errorf("%q at %v leaves %v", string(l.text), inked[i], safe)
		}
		if j := slices.IndexFunc(inked[:i], inked[i].Overlaps); j >= 0 {
			return fmt.Errorf("%q at %v touches %q at %v", string(l.text), inked[i], string(c.labels[j].text), inked[j])
		}
	}
	return nil
}

// trim leaves out the blank rows above and below a glyph.
func trim(ink *image.Alpha) image.Rectangle {
	r := ink.Rect
	blank := func(y int) bool { return slices.Max(ink.Pix[ink.PixOffset(r.Min.X, y):][:r.Dx()]) < 128 }
	for !r.Empty() && blank(r.Min.Y) {
		r.Min.Y++
	}
	for !r.Empty() && blank(r.Max.Y-1) {
		r.Max.Y--
	}
	return r
}

func TestTextStaysInItsPlace(t *testing.T) {
	long := strings.Repeat("Wide gypsy_jig.1D 山田 ", 30)
	for name, plain := range states() {
		for _, size := range sizes {
			for _, s := range []State{plain, crowded(plain, long)} {
				for _, s.Page = range slices.Compact([]int{0, len(Pages(s, size)) - 1}) {
					if err := misplaced(s, size); err != nil {
						t.Errorf("%s at %v, page %d: %v", name, size, s.Page, err)
					}
				}
			}
		}
	}
}

func TestAnySizeHoldsItsText(t *testing.T) {
	all := states()
	rapid.Check(t, func(t *rapid.T) {
		size := image.Pt(rapid.IntRange(640, 2000).Draw(t, "width"), rapid.IntRange(480, 1200).Draw(t, "height"))
		s := all[rapid.SampledFrom([]string{"ready-packs", "working", "results", "refused", "fault", "detail", "detail-vector", "mixed", "notices"}).Draw(t, "state")]
		s = crowded(s, rapid.StringMatching(`[ -z]{0,400}`).Draw(t, "text"))
		s.Page = rapid.Int().Draw(t, "page")
		if err := misplaced(s, size); err != nil {
			t.Fatal(err)
		}
	})
}

func TestOrdinaryTextIsWhole(t *testing.T) {
	for name, s := range states() {
		for _, size := range sizes[:len(sizes)-1] {
			for _, text := range words(s, size) {
				if strings.Contains(text, "…") && name != "names" {
					t.Errorf("%s at %v shortens %q", name, size, text)
				}
			}
		}
	}
}

func TestEveryPageGivesItsCautions(t *testing.T) {
	for name, s := range states() {
		for _, simulated := range []bool{false, true} {
			s.Packs = []Pack{{Name: "pack", Simulated: simulated}}
			for s.Page = range len(Pages(s, panel7)) {
				shown := words(s, panel7)
				if !slices.Contains(shown, wording.Disclaimer) {
					t.Errorf("%s, page %d lacks the caution: %q", name, s.Page, shown)
				}
				if slices.Contains(shown, "Pack trained on simulated data") != simulated {
					t.Errorf("%s, page %d, simulated %v: %q", name, s.Page, simulated, shown)
				}
			}
		}
	}
}

func TestPagesShowEveryFileOnceInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := exampleRun(rapid.IntRange(0, 25).Draw(t, "scans"), rapid.IntRange(0, 9).Draw(t, "refused"))
		s, size := State{Screen: Results, Run: run}, rapid.SampledFrom(sizes[:3]).Draw(t, "size")
		var want, got []string
		for _, scan := range run.Scans {
			want = append(want, scan.Name)
		}
		for _, r := range run.Refused {
			want = append(want, r.Name)
		}
		for s.Page = range len(Pages(s, size)) {
			got = append(got, slices.DeleteFunc(words(s, size), func(w string) bool { return !strings.HasSuffix(w, ".1D") })...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("shown %q, want %q", got, want)
		}
	})
}

func TestScreensSayWhatHappened(t *testing.T) {
	all := states()
	for name, want := range map[string][]string{
		"ready":       {"Riverside Clinic", "It may hold the scanner's uncompressed DICOM export, an fMRIPrep folder,", "70.0% accurate", "Not set up", "INA219 at 0x40"},
		"ready-packs": {"1 of 3 packs trained on simulated data", "Page 1 of 2"},
		"training": {
			"Taking part in training", "With 84 scans: 39 autism, 45 control. Atlas cc200.", "Round 12 of 40", "A model update",
			"Only as part of a sum over at least 3 sites", "1.20 spent of ε = 8", "To stop taking part, remove the stick",
		},
		"training-waiting": {"Waiting for the uplink: connection refused", "Nothing at the moment"},
		"training-ended":   {"The training run has ended", "Run 2 has finished", "This site now runs the new pack, joint", "The run has ended: you can remove the stick"},
		"training-stopped": {"Run 2 was stopped by the coordinator", "No pack was made"},
		"training-results": {"Taking part in training"},
		"working":          {"37 of 104", leaveStickIn},
		"results": {
			"11", "5", "8", "2", "0.810", "Closer to autism group", safeToRemove,
			"Saved in boldbox-results/run-0003", "Time 2.4 s", "Energy 11.3 J",
		},
		"not-saved": {"Not saved. " + safeToRemove, "The stick is full", "Energy not measured"},
		"detail": {
			"Closer to autism group", "0.810", "Grey: inconclusive from 0.400 to 0.600", "Left Precuneus", "Pack abide-cc200",
			"Scan 2 of 24", "Time per scan 92 ms", "Energy per scan 41.2 ± 1.5 mJ", safeToRemove,
		},
		"detail-vector": {"Length not checked", "Motion not checked", "Signal not checked", "Energy per scan not measured", "Not saved. " + safeToRemove},
		"people":        {"sub-0002", "2 runs, 11.6 min, 0.11 mm", "1 run, 5.8 min, 0.09 mm"},
		"detail-motion": {"sub-0002", "2 runs, 11.6 min", "Mean motion 0.11 mm", "Motion, 0 to 1 mm", "3 volumes left out"},
		"mixed":         {"Simulated pack demo", "Pack abide-cc200", "New model installed", "↑ ↓ select · Enter opens the scan · PgUp and PgDn turn the page · Home and End go to either end"},
		"notices":       {"New model installed", safeToRemove},
		"ready-card":    {"Memory card: its store is damaged, so new packs are not kept. Scoring still works."},
		"empty":         {"0", "Not saved. " + safeToRemove},
		"fault":         {"It is formatted as NTFS.", "What to do"},
	} {
		shown := words(all[name], panel7)
		for _, text := range want {
			if !slices.Contains(shown, text) {
				t.Errorf("%s lacks %q: %q", name, text, shown)
			}
		}
	}
	for name, s := range all {
		s.SafeToRemove = false
		if strings.Contains(strings.Join(words(s, panel7), " "), safeToRemove) {
			t.Errorf("%s calls a mounted stick safe to remove", name)
		}
	}
}

func TestNoAccuracyBesideScansThatItIsNotFor(t *testing.T) {
	for name, want := range map[string]bool{"results": true, "people": false, "detail-motion": false} {
		if shown := strings.Join(words(states()[name], panel7), " "); strings.Contains(shown, "Pack accuracy") != want {
			t.Errorf("%s shows %q", name, shown)
		}
	}
}

func TestTickMeansChecked(t *testing.T) {
	for _, c := range []struct {
		scan   Scan
		detail Detail
		want   [3]bool // length, motion and signal
	}{
		{},
		{detail: Detail{TimePoints: 200}, want: [3]bool{false, false, true}},
		{Scan{Minutes: 6}, Detail{TimePoints: 200, EmptyRegions: 2}, [3]bool{true, false, false}},
		{Scan{Minutes: 6, MeanMotion: 0.1}, Detail{TimePoints: 200}, [3]bool{true, true, true}},
	} {
		for i, check := range checks(c.scan, &c.detail) {
			if ticked := check.mark.colour == tick.colour; ticked != c.want[i] {
				t.Errorf("%q has a tick: %v", check.words, ticked)
			}
		}
	}
}

func TestScreensNameTheirOwnTarget(t *testing.T) {
	all := states()
	for _, name := range []string{"target-results", "target-detail", "target-training", "targets", "refused", "empty"} {
		shown := strings.ToLower(strings.Join(words(all[name], panel7), " "))
		if strings.Contains(shown, "autis") || strings.HasPrefix(name, "target") != strings.Contains(shown, longTarget) {
			t.Errorf("%s shows %q", name, shown)
		}
	}
	want := "ADHD|2|closer to controls|0|inconclusive|1|closer to cases"
	if shown := strings.Join(words(all["targets"], panel7), "|"); !strings.Contains(shown, want) {
		t.Errorf("no %q in %q", want, shown)
	}
}

func TestEnergyIsNoFinerThanItsUncertainty(t *testing.T) {
	for e, want := range map[Energy]string{
		{}: "not measured", {0.04123, 0.00152}: "41.2 ± 1.5 mJ", {0.4123, 0.152}: "412 ± 152 mJ", {2.3456, 0.031}: "2.346 ± 0.031 J",
	} {
		if got := e.words(); got != want {
			t.Errorf("%v reads %q, want %q", e, got, want)
		}
	}
}

func TestRedrawLeavesNothingOfTheLastPicture(t *testing.T) {
	all := states()
	picture := Render(all["detail"], panel7)
	if Redraw(picture, all["ready"]); !bytes.Equal(picture.Pix, Render(all["ready"], panel7).Pix) {
		t.Error("the ready screen differs after a scan's page")
	}
}

func TestScalePlacesTheMarkAndTheBand(t *testing.T) {
	c := &canvas{picture: image.NewRGBA(image.Rect(0, 0, 240, 40)), scale: 1}
	c.probabilityScale(box{20, 0, 200, 40}, Scan{Probability: 0.9, Low: 0.3, High: 0.55}, towardsCase)
	for at, want := range map[image.Point]color.RGBA{
		{200, 20}: sand, {79, 15}: {}, {80, 15}: band, {129, 15}: band, {130, 15}: {},
	} {
		if got := c.picture.RGBAAt(at.X, at.Y); got != want {
			t.Errorf("pixel %v is %v, want %v", at, got, want)
		}
	}
}

// The ratio is WCAG's, at its highest level.
func TestTextHasContrast(t *testing.T) {
	luminance := func(c color.RGBA) float64 {
		linear := func(v uint8) float64 { return math.Pow((float64(v)/255+0.055)/1.055, 2.4) }
		return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B) + 0.05
	}
	for name, s := range states() {
		c := composed(s, panel7)
		for _, l := range c.labels {
			ratio := luminance(l.colour) / luminance(c.picture.RGBAAt(int(l.x), l.baseline))
			if ratio = max(ratio, 1/ratio); ratio < 7 {
				t.Errorf("%s: %q has a contrast of %.1f", name, string(l.text), ratio)
			}
		}
	}
}

func TestPicturesAreOpaqueAndRepeatable(t *testing.T) {
	for name, s := range states() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, size := range []image.Point{{}, {33, 7}, {640, 480}, panel7, fullHD} {
				picture, next := Render(s, size), s
				next.Page += len(Pages(s, size))
				if picture.Rect.Size() != size || !picture.Opaque() || !bytes.Equal(picture.Pix, Render(next, size).Pix) {
					t.Errorf("at %v the picture has the wrong size, has holes, or changes when the pages wrap", size)
				}
				if *screens != "" && size.Y >= 480 {
					save(t, fmt.Sprintf("%s-%d.png", name, size.X), picture)
				}
			}
		})
	}
}

func save(t *testing.T, name string, picture image.Image) {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(*screens, name), file.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkRender(b *testing.B) {
	s := State{Screen: Results, Run: exampleRun(1000, 20)}
	for _, size := range []image.Point{panel7, fullHD, {3840, 2160}} {
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) {
			for b.Loop() {
				Render(s, size)
			}
		})
	}
}
