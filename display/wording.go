package display

import (
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
)

func (e Energy) words() string { return wording.EnergyEstimate(e.Joules, e.Uncertainty) }

// energy gives the whole run's, and one scan's if that is known.
func (r Run) energy() string {
	total, each := wording.Energy(r.Joules), r.ScanEnergy.words()+" a scan"
	switch {
	case !(r.ScanEnergy.Joules > 0):
		return total
	case r.Joules > 0:
		return total + "; " + each
	}
	return each
}

// sentence capitalises a message that was worded as part of an error.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first == "" || strings.ContainsFunc(first, func(char rune) bool { return char < 'a' || char > 'z' }) {
		return text // it may begin with a file name
	}
	return wording.Capital(text)
}
