package display

import (
	"image/color"
)

const (
	margin = 24 // clears a television's overscan
	gap    = 10
	corner = 8
)

// The two groups are blue and sand, which stay apart in every common kind of
// colour blindness. Neither is red or green, as neither is good or bad news.
var (
	background = color.RGBA{0x0D, 0x14, 0x1C, 0xFF}
	surface    = color.RGBA{0x1A, 0x25, 0x32, 0xFF}
	hairline   = color.RGBA{0x2C, 0x3A, 0x4A, 0xFF}
	band       = color.RGBA{0x4A, 0x59, 0x6B, 0xFF}
	muted      = color.RGBA{0xA6, 0xB4, 0xC3, 0xFF}
	bright     = color.RGBA{0xF2, 0xF5, 0xF8, 0xFF}
	blue       = color.RGBA{0x6C, 0xBC, 0xF5, 0xFF}
	sand       = color.RGBA{0xF0, 0xB2, 0x7E, 0xFF}
	violet     = color.RGBA{0xA0, 0x5C, 0xFF, 0xFF}
	green      = color.RGBA{0x5F, 0xD6, 0xAC, 0xFF}
	yellow     = color.RGBA{0xF7, 0xDC, 0x5C, 0xFF}
)

var (
	headline = style{Size: 38, Bold: true, Colour: bright}
	figure   = style{Size: 28, Bold: true, Colour: bright}
	lead     = style{Size: 22, Colour: muted}
	body     = style{Size: 20, Colour: bright}
	rowText  = style{Size: 18, Colour: bright}
	caption  = style{Size: 16, Colour: muted}
	small    = style{Size: 14, Colour: muted}
)

// CorrelationColours returns a connectome's colours at −1 and 1. They differ
// from the groups' colours, since a correlation points to neither group.
func CorrelationColours() (negative, positive color.RGBA) { return violet, bright }
