package typeset

import (
	"regexp"
	"slices"
	"unicode"

	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/text/language"
)

var rightToLeft = regexp.MustCompile(`[\p{Arabic}\p{Hebrew}]([\p{Arabic}\p{Hebrew}\pM _-]*[\p{Arabic}\p{Hebrew}])?`)

// VisualOrder reverses right-to-left words and joins Arabic letters. A file
// name's numbers and extension stay where they are.
func VisualOrder(text []rune) []rune {
	if len(text) == 0 || slices.Max(text) < unicode.MaxASCII {
		return text
	}
	return []rune(rightToLeft.ReplaceAllStringFunc(string(text), func(words string) string {
		return bitmapfont.PresentationForms(words, bitmapfont.DirectionRightToLeft, language.Und)
	}))
}
