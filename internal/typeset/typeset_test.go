package typeset

import (
	"strings"
	"testing"
)

var monospace Ruler = func(rune) float64 { return 1 }

func TestWrapCutsOnlyWordsWiderThanALine(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "",
		"00 11 22222 3":       "00 11|22222|3",
		"0 11111":             "0|11111",
		"0 111111":            "0 111|111",
		"ab/cde/f":            "ab/|cde/f",
		"00000   1":           "00000|1",
		"00000 11111 2 3 4 5": "00000|11111|2 3 4 5",
	} {
		var lines []string
		for _, line := range monospace.Wrap([]rune(text), 5, 3) {
			lines = append(lines, string(line))
		}
		if got := strings.Join(lines, "|"); got != want {
			t.Errorf("%q wraps as %q, want %q", text, got, want)
		}
	}
}

func TestShortenKeepsBothEnds(t *testing.T) {
	for room, want := range map[float64]string{9: "abcdefghi", 8: "abc…fghi", 1: "…", 0.5: ""} {
		if got := string(monospace.Shorten([]rune("abcdefghi"), room)); got != want {
			t.Errorf("in %g: got %q, want %q", room, got, want)
		}
	}
}

func TestOnlyWordsRunFromRightToLeft(t *testing.T) {
	if got := string(VisualOrder([]rune("a_אב.1D"))); got != "a_בא.1D" {
		t.Errorf("Hebrew is drawn in the order %+q", got)
	}
}
