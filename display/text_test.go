package display

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/typeset"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"Mu\u0308ller":   "Müller",
		"a\r\n\tb":       "a b",
		"a\x00\x1b\xffb": "a\uFFFD\uFFFD\uFFFDb",
		"scan\u202eD1.x": "scanD1.x",
	} {
		if got := string(printable(text)); got != want {
			t.Errorf("printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLongNamesKeepBothEnds(t *testing.T) {
	c := &canvas{scale: 1}
	c.text(box{w: 200, h: 20}, body, "start"+strings.Repeat("x", 1e5)+"07.1D")
	l := c.labels[0]
	if got := string(l.text); !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "07.1D") || !strings.Contains(got, "…") {
		t.Errorf("shown as %q", got)
	}
	if width := l.face.ruler().Width(l.text); width > 200 || width < 185 {
		t.Errorf("it takes %.0f of 200 pixels", width)
	}
}

func TestScriptsHaveGlyphs(t *testing.T) {
	face := typeface{size: 24}
	missing := face.glyph('\U0010FFFD', 0).ink.Pix
	if slices.Max(missing) == 0 {
		t.Error("a character without a glyph is invisible")
	}
	for _, char := range typeset.VisualOrder([]rune("éЖλאم山あ한")) {
		if ink := face.glyph(char, 0).ink.Pix; slices.Max(ink) == 0 || bytes.Equal(ink, missing) {
			t.Errorf("%q has no glyph", char)
		}
	}
}

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{sentence("the stick is full"), "The stick is full"}, {sentence("results.csv is in use"), "results.csv is in use"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "sub-01.1D", "لا إ\u064e (נבדק) 12", "\u0301\u0301 \xff\x00", "山 田😀"} {
		f.Add(seed, uint8(60))
	}
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		c := &canvas{scale: 1}
		c.paragraph(box{w: float64(width), h: 75}, body, text)
		if len(c.labels) > 3 {
			t.Errorf("%d lines in room for 3", len(c.labels))
		}
		for _, l := range c.labels {
			if got := l.face.ruler().Width(l.text); got > float64(width)+1e-6 {
				t.Errorf("%q takes %g of %d pixels", string(l.text), got, width)
			}
		}
	})
}
