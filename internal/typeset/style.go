// Package typeset holds what the screen and the printed report share of setting
// text. Choose a [Style], break the text with a [Ruler], and draw each line in [VisualOrder].
package typeset

import (
	"image/color"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
)

const (
	// BitmapSize is the height in pixels that package bitmapfont was drawn for. It has
	// what the outline font lacks: Chinese, Japanese, Korean, Arabic and more.
	BitmapSize = 12
	// Missing stands for a character that neither font has.
	Missing = '□'
	// CapHeight is the height of a capital or a digit, in font sizes.
	CapHeight = 0.69
)

// Font returns the outline font's file, which has Latin, Greek, Cyrillic and Hebrew.
func Font(bold bool) []byte {
	if bold {
		return liberationsansbold.TTF
	}
	return liberationsansregular.TTF
}

// Face returns the outline font at a size in pixels, for one goroutine.
func Face(bold bool, size float64) (face font.Face) {
	outline, err := opentype.Parse(Font(bold))
	if err == nil {
		face, err = opentype.NewFace(outline, &opentype.FaceOptions{Size: size, DPI: 72})
	}
	if err != nil {
		panic("typeset: the built-in font is damaged: " + err.Error())
	}
	return face
}

// A Style is how text looks, and where it sits in its width.
type Style struct {
	Size   float64
	Bold   bool
	Colour color.RGBA
	Align  float64 // 0 left, 1 right
}

// In returns the style in another colour.
func (s Style) In(colour color.RGBA) Style { s.Colour = colour; return s }

// Strong returns the style in bold.
func (s Style) Strong() Style { s.Bold = true; return s }

// Centred returns the style in the middle of its width.
func (s Style) Centred() Style { s.Align = 0.5; return s }

// Right returns the style at the right of its width.
func (s Style) Right() Style { s.Align = 1; return s }
