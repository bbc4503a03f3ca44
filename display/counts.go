package display

import (
	"strconv"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

const (
	tilesHeight    = 54
	countRowHeight = 32
)

// countTiles counts the calls for at most one target, and the refused files.
// It is also the key to the symbols.
func (c *canvas) countTiles(b box, summary wording.Summary, refused int) {
	const padding = 14
	type tile struct {
		mark  symbol
		words string
		n     int
	}
	var tiles []tile
	for _, count := range summary {
		for _, call := range wording.Calls {
			mark, words := look(count.Target, call)
			tiles = append(tiles, tile{mark, words, count.Calls[call]})
		}
	}
	tiles = append(tiles, tile{cross, "Refused", refused})
	// Tiles are equally wide, unless a long name needs the room.
	equal := b.column(0, 4).w
	spare := b.w - gap*float64(len(tiles)-1)
	for _, t := range tiles {
		spare -= c.measure(small, t.words) + 2*padding
	}
	for i, t := range tiles {
		needed := min(c.measure(small, t.words)+2*padding, b.w-90*float64(len(tiles)-1-i))
		extra := max(0, min(equal-needed, spare))
		spare -= extra
		panel := b.cutLeft(needed + extra)
		b.cutLeft(gap)
		c.panel(panel, corner, surface)
		panel = panel.inset(padding, 4)
		c.fitted(panel.cutBottom(17), small, t.words)
		c.count(&panel, t.mark, figure, t.n)
	}
}

// countRows gives each target a line.
func (c *canvas) countRows(area *box, summary wording.Summary) {
	for _, count := range summary {
		row := area.cutTop(countRowHeight)
		row.cutBottom(4)
		c.panel(row, corner, surface)
		row = row.inset(14, 0)
		c.fitted(row.cutLeft(row.w*0.3), caption.Strong().In(bright), wording.Capital(count.Target.String()))
		for i, call := range wording.Calls {
			mark, _ := look(count.Target, call)
			cell := row.column(i, len(wording.Calls))
			c.count(&cell, mark, caption.Strong().In(bright), count.Calls[call])
			c.fitted(cell, small, countWords(count.Target)[i])
		}
	}
}

// countWords words the calls briefly, in the order of wording.Calls.
func countWords(t modelpack.Target) [3]string {
	if t.Name() == t.String() {
		return [...]string{"closer to controls", "inconclusive", "closer to cases"}
	}
	return [...]string{"closer to " + t.Controls(), "inconclusive", "closer to " + t.String()}
}

// count draws a symbol and a number, dimmed if it is zero, and takes their room out of b.
func (c *canvas) count(b *box, mark symbol, s style, n int) {
	if n == 0 {
		mark.colour, s.Colour = band, muted
	}
	c.bullet(b, 9, mark)
	c.text(b.cutLeft(c.measure(s, strconv.Itoa(n))+5), s, strconv.Itoa(n))
}
