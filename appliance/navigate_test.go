package appliance

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/appliance/internal/keyboard"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// showing has a stick's outcome on a screen that lists six scans a page.
func showing(scans, refused int) machine {
	done := success("a", scans)
	done.outcome.Rows = append(done.outcome.Rows, slices.Repeat([]batch.Row{{Refused: true}}, refused)...)
	return afterAll(readyMachine(), inserted{"a"}, done)
}

func whereabouts(m machine) string {
	s := m.view(smallScreen)
	switch {
	case s.Detail != nil:
		return fmt.Sprint("scan", s.Selected)
	case s.Selecting && display.Pages(s.State, smallScreen)[s.Page].Lists(s.Selected):
		return fmt.Sprint("row", s.Selected)
	}
	return fmt.Sprint("page", s.Page)
}

func TestTheScreenPagesByItself(t *testing.T) {
	for _, c := range []struct {
		scans, refused int
		want           string
	}{
		{1, 0, "scan0 scan0"},
		{2, 1, "page0 scan0 scan1 page0"},
		{0, 4, "page0 page1 page0"},
		{7, 0, "page0 page1 scan0 scan1 scan2 scan3 scan4 scan5 page1 scan6 page0"},
		{996, 6, "page0 page166 page1 page167 page2 page3"},
	} {
		m := showing(c.scans, c.refused)
		for i, want := range strings.Fields(c.want) {
			if got := whereabouts(m); got != want {
				t.Errorf("%d scans and %d refusals: turn %d shows %s, want %s", c.scans, c.refused, i, got, want)
			}
			m = afterAll(m, ticks(pageTime)...)
		}
	}
}

func TestTheTourMissesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scans := rapid.IntRange(2, 60).Draw(t, "scans")
		pages := newPager(showing(scans, rapid.IntRange(0, 30).Draw(t, "refused")).states(), smallScreen)[0]
		stops := pageOrder(pages)
		for page := range pages {
			if !slices.ContainsFunc(stops, func(p place) bool { return !p.open && p.page == page }) {
				t.Fatalf("page %d never shows", page)
			}
		}
		for scan := range scans {
			if !slices.ContainsFunc(stops, func(p place) bool { return p.open && p.scan == scan }) {
				t.Fatalf("scan %d never shows", scan)
			}
		}
	})
}

func TestALargeStickDoesNotHideAnothersWarning(t *testing.T) {
	unsaved := success("b", 1)
	unsaved.outcome.saveErr = syscall.ENOSPC
	m := afterAll(readyMachine(), inserted{"b"}, unsaved, inserted{"a"}, success("a", 1000))
	if s := afterAll(m, ticks(pageTime)...).view(smallScreen); s.Run.NotSaved == "" {
		t.Error("the second page is not the unsaved stick's")
	}
}

func TestKeys(t *testing.T) {
	m := showing(12, 2)
	if m.view(smallScreen).Keyboard {
		t.Error("keys are explained before any is pressed")
	}
	for i, step := range []struct {
		key  keyboard.Key
		want string
	}{
		{keyboard.Down, "row0"}, {keyboard.Down, "row1"}, {keyboard.Right, "row6"}, {keyboard.Up, "row5"},
		{keyboard.Enter, "scan5"}, {keyboard.Down, "scan6"}, {keyboard.Back, "row6"}, {keyboard.End, "page2"},
		{keyboard.Enter, "page2"}, {keyboard.Up, "row11"}, {keyboard.Enter, "scan11"}, {keyboard.Right, "scan11"},
		{keyboard.Home, "scan0"}, {keyboard.Back, "row0"}, {keyboard.Left, "page2"}, {keyboard.Home, "row0"},
	} {
		if m = m.after(pressed(step.key)); whereabouts(m) != step.want || !m.view(smallScreen).Keyboard {
			t.Fatalf("key %d leads to %s, want %s and a hint", i, whereabouts(m), step.want)
		}
	}
	if m = afterAll(m, ticks(readingTime-1)...); whereabouts(m) != "row0" {
		t.Errorf("the screen left its reader for %s", whereabouts(m))
	}
	if m = m.after(ticked{}); whereabouts(m) != "page2" {
		t.Errorf("the screen resumed at %s", whereabouts(m))
	}
}
