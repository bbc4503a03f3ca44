package learn

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Roll stands for the cohorts that began a run. In the first sum each site
// marks a few places that only its scans determine, so nobody can tell whose
// marks are whose, and one more patient anywhere gives another Roll.
//
// Sites key their noise by it. All of their noise is then fresh when any cohort
// changes, so they can share the noise that each would otherwise add in full.
type Roll []byte

const (
	rollLength = 1024
	rollMarks  = 4
)

func rollOf(marks []float64) Roll {
	roll := make(Roll, len(marks))
	for i, count := range marks {
		roll[i] = byte(whole(count))
	}
	return roll
}

func (s *Site) marks() []int {
	return rand.New(rand.NewPCG(s.secret().With([]byte("roll")).Seed(0), 5)).Perm(rollLength)[:rollMarks]
}

// noiseShare is the site's share of the deviation of a sum's noise. A site that
// joined late or has changed its scans adds it all, since the others' has stayed the same.
func (s *Site) noiseShare(t *Task) float64 {
	if len(t.Roll) != rollLength || slices.ContainsFunc(s.marks(), func(place int) bool { return t.Roll[place] == 0 }) {
		return 1
	}
	marks := 0
	for _, count := range t.Roll {
		marks += int(count)
	}
	return 1 / math.Sqrt(float64(max(min(marks/rollMarks, t.Sites), 1)))
}
