// Package wording puts figures, results and model cards into words, so that the
// screen, the PDF, the terminal and the web pages all read the same.
package wording

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Disclaimer goes on every screen and report.
	Disclaimer = "For research use only. Not a diagnosis."
	// Simulated goes on whatever comes from simulated data.
	Simulated = "SIMULATED data: these results say nothing about real people."
	// NotMeasured stands in for a time or an energy.
	NotMeasured = "not measured"
	// Undefined stands in for a figure in a table.
	Undefined = "–"
)

// Count words a number of things, as in "1 scan" or "2 scans".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Capital makes the first letter upper case.
func Capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// Printable replaces control characters, so that a user's text cannot steer a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
