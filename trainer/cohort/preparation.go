package cohort

import (
	"cmp"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
)

// preparation returns what the user stated, or else what all the runs show.
// What only some show is unknown, and might be particular to a patient.
func (l *loader) preparation(runs []source.Run) connectome.Preparation {
	shown := runs[0].Preparation()
	for _, run := range runs[1:] {
		p := run.Preparation()
		if p.Pipeline != shown.Pipeline {
			shown.Pipeline = ""
		}
		if p.Strategy != shown.Strategy {
			shown.Strategy = ""
		}
	}
	choose := func(what, stated, shown string) string {
		if stated != "" && shown != "" && stated != shown {
			l.remark("the %s is recorded as %s, although the scans' paths say %s", what, stated, shown)
		}
		return cmp.Or(stated, shown)
	}
	return connectome.Preparation{
		Pipeline: choose("pipeline", l.Preparation.Pipeline, shown.Pipeline),
		Strategy: choose("strategy", l.Preparation.Strategy, shown.Strategy),
	}
}

// UsualLength returns the members' median length. It has minutes only if most have a repetition time.
func (c *Cohort) UsualLength() (usual modelpack.Length) {
	var timePoints []int
	var minutes []float64
	for _, m := range c.Members {
		if m.TimePoints > 0 {
			timePoints = append(timePoints, m.TimePoints)
		}
		if seconds := float64(m.TimePoints) * m.RepetitionTime; seconds > 0 {
			minutes = append(minutes, math.Round(seconds/6)/10)
		}
	}
	if len(timePoints) > 0 {
		usual.TimePoints = middle(timePoints)
	}
	if 2*len(minutes) > len(timePoints) {
		usual.Minutes = middle(minutes)
	}
	return usual
}

func middle[T cmp.Ordered](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
