package labels

import (
	"slices"
	"strings"
)

// mergeRows joins the rows of one id wherever they do not conflict. REDCap
// exports a row for each event and form, and fills in only that form's cells.
// Its other columns differ from row to row, so there only those in use count.
func (g *grid) mergeRows(id int, inUse []string) {
	compared := slices.Repeat([]bool{true}, len(g.header))
	if slices.ContainsFunc(g.headings, func(h string) bool { return strings.HasPrefix(h, "redcap") || h == "eventname" }) {
		clear(compared)
		for _, c := range g.find(inUse) {
			// An event is no visit in itself: intake and scan are two events.
			compared[c] = !strings.HasSuffix(g.headings[c], "eventname")
		}
	}
	merged := g.rows[:0]
	latest := map[string]int{}
	for _, row := range g.rows {
		subject := row.cell(id)
		if at, repeated := latest[subject]; repeated && !missing(subject) {
			if joined, ok := join(merged[at], row.trimmed(), compared); ok {
				merged[at] = joined
				continue
			}
		}
		merged, latest[subject] = append(merged, row), len(merged)
	}
	g.rows = merged
}

// join fills a row's missing cells from a later row. It fails if they differ in a column that is compared.
func join(earlier, later record, compared []bool) (joined record, ok bool) {
	var start strings.Builder
	rest, changed := earlier, false
	for column := 0; later != ""; column++ {
		var kept, cell string
		kept, rest = rest.cut()
		switch cell, later = later.cut(); {
		case cell == "" || strings.EqualFold(cell, kept):
		case kept == "" || missing(kept) && !missing(cell):
			kept, changed = cell, true
		case compared[column] && !missing(cell):
			return "", false
		}
		start.WriteString(kept)
		start.WriteString(cellEnd)
	}
	if !changed {
		return earlier, true
	}
	return record(start.String()) + rest, true
}
