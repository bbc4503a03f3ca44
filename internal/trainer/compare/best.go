package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
)

// A standing is a row's place among the models of its set. It is empty unless none has a higher balanced accuracy.
type standing string

const (
	// separated means that the row's interval lies above those of all other models.
	separated    standing = "separated"
	notSeparated standing = "not separated"
)

// bySet splits sorted rows.
func bySet(rows []row) (sets [][]row) {
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].Set == rows[0].Set {
			n++
		}
		sets, rows = append(sets, rows[:n]), rows[n:]
	}
	return sets
}

// rivals names the other models of a set that have results, and those of them whose intervals reach the row's.
func (r row) rivals(set []row) (all, near []string) {
	for _, other := range set {
		if other.Result != nil && other.Model != r.Model {
			all = append(all, other.Model)
			if other.Figures().BalancedAccuracy.High >= r.Figures().BalancedAccuracy.Low {
				near = append(near, other.Model)
			}
		}
	}
	return slices.Compact(all), slices.Compact(near)
}

// markBest marks each set's highest rows, if it has results of several models.
func markBest(rows []row) {
	for _, set := range bySet(rows) {
		highest := 0.0
		for _, r := range set {
			if accuracy := r.Figures().BalancedAccuracy.Value; accuracy > highest {
				highest = accuracy
			}
		}
		for i, r := range set {
			if r.Result == nil || r.Figures().BalancedAccuracy.Value != highest {
				continue
			}
			if all, near := r.rivals(set); len(near) > 0 {
				set[i].best = notSeparated
			} else if len(all) > 0 {
				set[i].best = separated
			}
		}
	}
}

// verdict names a set's best model, and says how sure that is. It is empty if none is marked.
func verdict(set []row) string {
	var names []string
	var best row
	for _, r := range set {
		if r.best != "" {
			names, best = append(names, r.Model), r
		}
	}
	if names = slices.Compact(names); names == nil {
		return ""
	}
	text := fmt.Sprintf("The highest balanced accuracy is %s%%, by %s. ", wording.Percent(best.Figures().BalancedAccuracy.Value), strings.Join(names, " and "))
	_, near := best.rivals(set)
	switch {
	case len(names) > 1:
		text += "They tie, so this comparison does not show which is better."
	case near == nil:
		text += "Its interval lies above that of every other model."
	default:
		text += "The intervals do not separate it from " + strings.Join(near, ", ") + ", so its lead may be chance."
	}
	if best.Figures().AUC.Low <= 0.5 {
		text += " It is not shown to beat chance."
	}
	return text
}

// Verdicts has a line for each set that has a best model.
func (c *Comparison) Verdicts() (lines []string) {
	for _, set := range bySet(c.rows) {
		if h, text := set[0].Set, verdict(set); text != "" {
			lines = append(lines, fmt.Sprintf("%s %s %s: %s", h.Pipeline, h.Strategy, h.Atlas, text))
		}
	}
	return lines
}
