package labels

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome/source"
)

var (
	visitColumns = []string{"sessionid", "session", "ses", "visitid", "visit", "wave", "timepoint", "eventname", "redcapeventname"}
	sessionLabel = regexp.MustCompile(`(?i)(?:^|[/_])ses-([a-z0-9]+)`)
)

// visitKey is the same for all ways of writing one visit: 2, 02, ses-02 and "visit 2".
func visitKey(cell string) string {
	if missing(cell) {
		return ""
	}
	list := words(cell)
	if len(list) > 1 && slices.Contains([]string{"ses", "session", "visit", "wave"}, list[0].text) {
		list = list[1:]
	}
	return key(list)
}

// addVisit takes a further row of the subject whose first row is given, and
// reports whether it is of a new visit. What one visit leaves empty, another may fill.
func (t *Table) addVisit(first int, row Row) (added bool, err error) {
	earlier := t.Rows[first]
	at := visitOf{earlier.ID, row.visit}
	if _, repeated := t.visits[at]; repeated || row.visit == "" || earlier.visit == "" || row.visit == earlier.visit || row.file != "" {
		return false, nil
	}
	if row.Diagnosis == Missing {
		row.Diagnosis, row.Written = earlier.Diagnosis, earlier.Written
	} else if earlier.Diagnosis != Missing && earlier.Diagnosis != row.Diagnosis {
		return false, fmt.Errorf("the visits of %q have two diagnoses, %q and %q: keep the rows of the one that holds", earlier.ID, earlier.Written, row.Written)
	}
	row.ID, row.Site, row.Sex = earlier.ID, cmp.Or(row.Site, earlier.Site), cmp.Or(row.Sex, earlier.Sex)
	t.visits[at], t.Rows = len(t.Rows), append(t.Rows, row)
	for i := first; earlier.Diagnosis == Missing && row.Diagnosis != Missing && i < len(t.Rows); i++ {
		if t.Rows[i].ID == row.ID {
			t.Rows[i].Diagnosis, t.Rows[i].Written = row.Diagnosis, row.Written
		}
	}
	return true, nil
}

type visitOf struct{ id, visit string }

// rowOfVisit returns the subject's row for a scan's session, or else the row given.
func (t *Table) rowOfVisit(row int, name string) int {
	if row == NoRow || len(t.visits) == 0 {
		return row
	}
	session := visitKey(source.Innermost(sessionLabel, strings.ReplaceAll(name, `\`, "/")))
	if own, ok := t.visits[visitOf{t.id(row), session}]; ok {
		return own
	}
	return row
}
