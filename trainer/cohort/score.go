package cohort

import (
	"regexp"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// A Score is what [Options.Pack] made of a member's scan.
type Score struct {
	Margin      float64
	Features    []float32
	Differences profile.Differences
}

// adoptPack takes the atlas and the target from the pack, and leaves it to the
// pack to refuse scans.
func (l *loader) adoptPack() {
	l.Cohort.Atlas, l.Table.Target = l.Pack.Atlas, l.Pack.Target
	l.Method, l.KeepPoor = connectome.Pearson, true // correlations are enough to find twins and to draw groups
	l.scorers.New = func() any { return l.Pack.NewScorer() }
}

// score gives an entry the pack's result, if there is a pack.
func (l *loader) score(e *entry, scan *connectome.Scan) error {
	if l.Pack == nil {
		return nil
	}
	scorer, _ := l.scorers.Get().(*modelpack.Scorer)
	defer l.scorers.Put(scorer)
	result, err := scorer.Score(scan)
	if err != nil {
		return packRefusal{err}
	}
	e.Score = &Score{l.Pack.Network.Margin(result.Outputs), slices.Clone(scorer.LastFeatures()), result.Differences}
	return nil
}

// A packRefusal is in the pack's own words, which quote nothing from a file's name.
type packRefusal struct{ error }

var (
	particulars = regexp.MustCompile(` \([^)]*\)|"[^"]*"`)
	numbers     = regexp.MustCompile(`\b\d+(\.\d+)?`)
)

// cause is the refusal without one scan's figures, so that like refusals are counted together.
func (r packRefusal) cause() string {
	return "refused by the pack: " + numbers.ReplaceAllString(particulars.ReplaceAllString(r.Error(), ""), "N")
}

// Omissions counts the notes by cause. It repeats no name of a file or subject, so it can be shared.
func (c *Cohort) Omissions() (totals []Note) {
	for _, note := range c.Notes {
		i := slices.IndexFunc(totals, func(total Note) bool { return total.Cause == note.Cause })
		if i < 0 {
			i, totals = len(totals), append(totals, Note{Cause: note.Cause, LeftOut: note.LeftOut})
		}
		totals[i].Count += note.Count
	}
	return totals
}
