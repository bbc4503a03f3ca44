package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
)

// A turn is short, so that both sides meet the same load on the machine.
const turn = 2 * time.Millisecond

type result struct {
	peer         string
	difference   float64
	ours, theirs []time.Duration // of one call in each round, sorted
}

// compare checks that the two sides agree, and then lets them take turns.
func compare(c contest, rival *peer, rounds int) (result, error) {
	name, answer, err := rival.prepare(c.peerJob, c.inputs)
	if err != nil {
		return result{}, err
	}
	calls := int(turn/max(timeCalls(c.run, 1), 1)) + 1
	r := result{peer: name, difference: largestDifference(c.answer(), answer)}
	if r.difference > c.tolerance {
		return result{}, fmt.Errorf("our answer and that of %s differ by %g, more than %g", name, r.difference, c.tolerance)
	}
	for range rounds {
		theirs, err := rival.timeCalls(calls)
		if err != nil {
			return result{}, err
		}
		r.ours, r.theirs = append(r.ours, timeCalls(c.run, calls)), append(r.theirs, theirs)
	}
	slices.Sort(r.ours)
	slices.Sort(r.theirs)
	return r, nil
}

// timeCalls returns the mean time of a call, after one that warms the caches.
func timeCalls(run func(), calls int) time.Duration {
	run()
	start := time.Now()
	for range calls {
		run()
	}
	return time.Since(start) / time.Duration(calls)
}

func largestDifference(ours, theirs []float64) float64 {
	if len(ours) != len(theirs) || floats.HasNaN(ours) || floats.HasNaN(theirs) {
		return math.Inf(1)
	}
	return floats.Distance(ours, theirs, math.Inf(1))
}
