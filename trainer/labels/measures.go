package labels

import (
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/wording"
)

// Beyond these, a number is a code for a missing value, or is in another unit.
const (
	oldestAge  = 120 // years
	mostMotion = 20  // mm
)

var (
	// Surveys write these for "not asked", "refused" and "unknown".
	shortCodes = []float64{77, 88, 97, 98, 99}
	longCodes  = []float64{555, 666, 777, 888, 997, 998, 999, 7777, 8888, 9997, 9998, 9999, 99999}
)

// ages reads a column of years. A code that could also be an age, such as 0
// or 99, counts as one only if the table has other people of about that age.
func (t *Table) ages(cells []string) []float64 {
	const oldestInfant, gap, severalTooOld = 2, 20, 3
	youngest, oldest, tooOld := math.Inf(1), 0.0, map[float64]bool{}
	for _, cell := range cells {
		switch age, ok := number(cell); {
		case !ok || age <= 0 || slices.Contains(shortCodes, age) || slices.Contains(longCodes, age):
		case age > oldestAge:
			tooOld[age] = true
		default:
			youngest, oldest = min(youngest, age), max(oldest, age)
		}
	}
	if len(tooOld) >= severalTooOld {
		t.Notes = append(t.Notes, fmt.Sprintf("every age is taken as unknown, since several are over %d: give the ages in years", oldestAge))
		return slices.Repeat([]float64{math.NaN()}, len(cells))
	}
	return t.measures("age", cells, func(age float64) bool {
		if slices.Contains(shortCodes, age) {
			return age <= oldest+gap
		}
		return age > 0 && age <= oldestAge || age == 0 && youngest <= oldestInfant
	})
}

func (t *Table) motions(cells []string) []float64 {
	return t.measures("motion", cells, func(mm float64) bool { return mm >= 0 && mm <= mostMotion })
}

// measures reads a column of quantities, and notes the cells that are neither possible nor plainly empty.
func (t *Table) measures(name string, cells []string, possible func(float64) bool) []float64 {
	values := make([]float64, len(cells))
	var unread []string
	for i, cell := range cells {
		value, ok := number(cell)
		if !ok || !possible(value) {
			if value = math.NaN(); ok || !missing(cell) {
				unread = append(unread, cell)
			}
		}
		values[i] = value
	}
	t.noteUnread(name, unread)
	return values
}

func (t *Table) noteUnread(name string, cells []string) {
	if len(cells) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s is taken as unknown in %s, where the table has %s", name, wording.Count(len(cells), "row"), quoted(cells)))
	}
}
