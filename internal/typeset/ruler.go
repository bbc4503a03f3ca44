package typeset

import (
	"iter"
	"slices"
)

// A Ruler says how far a character moves the pen, in the unit of all widths.
type Ruler func(rune) float64

// Width measures a line.
func (r Ruler) Width(text []rune) (width float64) {
	for _, char := range text {
		width += r(char)
	}
	return width
}

// Wrap breaks text into at most that many lines, at spaces and after slashes.
// Only a word that is wider than a line is cut. The last line takes all that
// is left, so it may need shortening.
func (r Ruler) Wrap(text []rune, room float64, most int) (lines [][]rune) {
	for len(text) > 0 && len(lines) < most {
		n := max(1, r.fitting(slices.All(text), room))
		if n == len(text) || len(lines) == most-1 {
			return append(lines, text)
		}
		n = r.lineEnd(text, n, room)
		lines, text = append(lines, text[:n:n]), text[n:]
		for len(text) > 0 && text[0] == ' ' {
			text = text[1:]
		}
	}
	return lines
}

// lineEnd moves a break at n back to the start of its word, if the next line can hold that.
func (r Ruler) lineEnd(text []rune, n int, room float64) int {
	breaks := func(i int) bool { return i == len(text) || text[i] == ' ' || text[i-1] == '/' }
	start, end := n, n
	for start > 0 && !breaks(start) {
		start--
	}
	for !breaks(end) {
		end++
	}
	if start == 0 {
		return n
	}
	word := text[start:end]
	if len(word) > 0 && word[0] == ' ' {
		word = word[1:]
	}
	if r.fitting(slices.All(word), room) < len(word) {
		return n
	}
	return start
}

// Shorten takes the middle out of a line that is too wide, since file names differ at their ends.
func (r Ruler) Shorten(text []rune, room float64) []rune {
	const ellipsis = '…'
	if r.fitting(slices.All(text), room) == len(text) {
		return text
	}
	if room -= r(ellipsis); room < 0 {
		return nil
	}
	head := text[:r.fitting(slices.All(text), room/2)]
	tail := text[len(text)-r.fitting(slices.Backward(text), room-r.Width(head)):]
	return slices.Concat(head, []rune{ellipsis}, tail)
}

// fitting counts the characters that fit.
func (r Ruler) fitting(text iter.Seq2[int, rune], room float64) (n int) {
	for _, char := range text {
		if room -= r(char); room < 0 {
			break
		}
		n++
	}
	return n
}
