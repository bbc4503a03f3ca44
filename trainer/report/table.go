package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// A table is set the same way as text and as HTML.
type table struct {
	Title, Note string
	Head        []string
	Rows        []row
}

type row struct {
	Name  string
	Cells []cell
	// Mark is a word that singles the row out on a page.
	Mark string
}

type cell struct{ Value, Interval string }

func (t *table) add(name string, cells ...cell) {
	t.Rows = append(t.Rows, row{Name: wording.Printable(name), Cells: cells})
}

// A format words a figure.
type format func(float64) string

func decimals(places int) format {
	return func(v float64) string { return wording.Decimal(v, places) }
}

var fraction, percent format = wording.Fraction, wording.Percent

func (f format) plain(v float64) cell { return cell{Value: f(v)} }

func (f format) estimate(e metrics.Estimate) cell {
	if math.IsNaN(e.Value + e.Low + e.High) {
		return f.plain(e.Value)
	}
	between := "–"
	if e.Low < 0 {
		between = " to "
	}
	return cell{f(e.Value), "(" + f(e.Low) + between + f(e.High) + ")"}
}

func count(n int) cell { return cell{Value: fmt.Sprint(n)} }

// IntervalWidths gives each column's longest interval, in characters.
func (t *table) IntervalWidths() []int {
	widths := make([]int, len(t.Head)-1)
	for _, r := range t.Rows {
		for column, c := range r.Cells {
			widths[column] = max(widths[column], utf8.RuneCountInString(c.Interval))
		}
	}
	return widths
}

// CardColumns is how many cells stand side by side when a phone shows each row as a card.
func (t *table) CardColumns() int {
	switch cells := len(t.Head) - 1; {
	case cells <= 5 && !slices.ContainsFunc(t.IntervalWidths(), func(width int) bool { return width > 0 }):
		return cells
	case cells == 4:
		return 2
	}
	return 3
}

// Label heads a column's cell in such a card.
func (t *table) Label(column int) string {
	return strings.Replace(t.Head[column+1], "Balanced ", "Bal. ", 1)
}

// text sets the table in columns, with each column's figures and intervals in line.
func (t *table) text() string {
	width := utf8.RuneCountInString
	lines := make([]string, len(t.Rows)+1)
	names := width(t.Head[0])
	for _, r := range t.Rows {
		names = max(names, width(r.Name))
	}
	lines[0] = fmt.Sprintf("  %-*s", names, t.Head[0])
	for i, r := range t.Rows {
		lines[i+1] = fmt.Sprintf("  %-*s", names, r.Name)
	}
	for column, intervals := range t.IntervalWidths() {
		head, values := t.Head[column+1], 0
		for _, r := range t.Rows {
			values = max(values, width(r.Cells[column].Value))
		}
		if intervals > 0 {
			intervals++
		}
		values = max(values, width(head)-intervals)
		if intervals > 0 {
			lines[0] += fmt.Sprintf("  %-*s", values+intervals, head)
		} else {
			lines[0] += fmt.Sprintf("  %*s", values, head)
		}
		for i, r := range t.Rows {
			lines[i+1] += fmt.Sprintf("  %*s%*s", values, r.Cells[column].Value, intervals, r.Cells[column].Interval)
		}
	}
	var b strings.Builder
	b.WriteString(t.Title + "\n")
	for _, line := range lines {
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}
