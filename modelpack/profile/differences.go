package profile

import (
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
)

// Differences is the set of ways in which a sound scan plainly differs from the training scans.
type Differences uint8

// The members of a set of Differences.
const (
	GlobalSignalRemoved Differences = 1 << iota
	GlobalSignalKept
	Filtered
	Unfiltered
	Weak
)

// Notes words each difference for a clinician.
func (d Differences) Notes() (notes []string) {
	for i, note := range [...]string{
		"the global signal seems removed, unlike in the training scans",
		"the global signal seems kept, unlike in the training scans",
		"seems low-pass filtered, unlike the training scans",
		"seems unfiltered or noisy, unlike the training scans",
		"much weaker correlations than the training scans, as in a noisy scan",
	} {
		if d&(1<<i) != 0 {
			notes = append(notes, note)
		}
	}
	return notes
}

const (
	// The mean correlation is under 0.03 without the global signal, and mostly over 0.1 with it.
	withoutGlobal, withGlobal = 0.04, 0.08
	// Limits on [connectome.Quality.FastPower]. A series between them is neither.
	filteredPower, unfilteredPower = 0.05, 0.25
	// A kind of series is unlike the training scans if under rare of them were such, and most were the opposite.
	rare, most = 0.05, 0.5
	// weakSlope is that of a scan's correlations on the training mean's, which is 1 on average.
	weakSlope = 0.45
)

func filtered(q connectome.Quality) bool   { return 0 < q.FastPower && q.FastPower < filteredPower }
func unfiltered(q connectome.Quality) bool { return q.FastPower > unfilteredPower }

// differences takes the moments of a scan's correlations, as x, and the training mean's.
func (p *Profile) differences(m kernel.Moments, q connectome.Quality) (d Differences) {
	edges := float64(len(p.Correlations.Mean))
	if p.Correlations.Typical < leastTypical || len(p.Correlations.Mean) < connectome.Edges(fewestRegions) {
		return 0
	}
	own, usual := m.X/edges, m.Y/edges
	if own < withoutGlobal && usual > max(withGlobal, 5*own) {
		d |= GlobalSignalRemoved
	}
	if own > withGlobal && usual < withoutGlobal {
		d |= GlobalSignalKept
	}
	if filtered(q) && p.FilteredShare < rare && p.UnfilteredShare > most {
		d |= Filtered
	}
	if unfiltered(q) && p.UnfilteredShare < rare && p.FilteredShare > most {
		d |= Unfiltered
	}
	if m.XY-m.X*usual < weakSlope*(m.YY-m.Y*usual) {
		d |= Weak
	}
	return d
}
