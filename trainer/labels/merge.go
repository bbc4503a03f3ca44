package labels

import (
	"slices"
	"strings"
)

// mergeRows joins the rows of one id wherever they do not conflict. REDCap
// exports a row for each event and form, and fills in only that form's cells.
// Its other columns differ from row to row, so there only those in use count.
func (g *grid) mergeRows(id int, inUse []string) {
	var compared []int
	if slices.ContainsFunc(g.headings, func(h string) bool { return strings.HasPrefix(h, "redcap") || h == "eventname" }) {
		// An event is no visit in itself: intake and scan are two events.
		compared = slices.DeleteFunc(g.find(inUse), func(c int) bool { return strings.HasSuffix(g.headings[c], "eventname") })
	} else {
		for column := range g.header {
			compared = append(compared, column)
		}
	}
	var merged [][]string
	latest := map[string][]string{}
	for _, cells := range g.rows {
		row := make([]string, len(g.header))
		copy(row, cells)
		earlier, repeated := latest[row[id]]
		if !repeated || missing(row[id]) || slices.ContainsFunc(compared, func(c int) bool {
			return !missing(row[c]) && !missing(earlier[c]) && !strings.EqualFold(row[c], earlier[c])
		}) {
			merged, latest[row[id]] = append(merged, row), row
			continue
		}
		for c, cell := range row {
			if missing(earlier[c]) && cell != "" {
				earlier[c] = cell
			}
		}
	}
	g.rows = merged
}
