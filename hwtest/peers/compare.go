package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
)

const (
	// A turn is short, so that all sides meet the same load on the machine.
	turn = 5 * time.Millisecond
	// A call that takes longer has no start-up worth leaving out, and runs once.
	longCall = 10 * time.Second
	// Thread pools spin for a while after their work, which would slow the next side.
	settling = 250 * time.Millisecond
)

// A side is boldbox or a peer in one contest.
type side struct {
	name       string
	difference float64 // from our answer
	memory     string  // to follow its time, if it was weighed
	first      time.Duration
	turns      []time.Duration // of one call in each
	timeCalls  func(calls int) (mean time.Duration, err error)
}

func (s *side) median() time.Duration {
	if len(s.turns) == 0 {
		return s.first
	}
	return slices.Sorted(slices.Values(s.turns))[len(s.turns)/2]
}

func (s *side) divide(items int) {
	s.first /= time.Duration(items)
	for i := range s.turns {
		s.turns[i] /= time.Duration(items)
	}
}

func (s *side) takeTurn() error {
	if s.first > longCall {
		return nil
	}
	calls := 1
	if pace := s.median(); pace < turn {
		calls = int(turn/max(pace, 1)) + 1
		// The last side's turn has emptied the caches.
		if _, err := s.timeCalls(1); err != nil {
			return err
		}
	}
	mean, err := s.timeCalls(calls)
	s.turns = append(s.turns, mean)
	return err
}

type result struct {
	ours  *side
	peers []*side // the fastest first
}

// compare checks that the sides agree, and then lets them take turns.
func compare(ctx context.Context, c contest, python string, budget time.Duration) (r result, err error) {
	r.ours = &side{timeCalls: func(calls int) (time.Duration, error) { return timeCalls(c.run, calls) }}
	if r.ours.first, err = r.ours.timeCalls(1); err != nil {
		return result{}, err
	}
	answer := c.answer()
	if c.weighed {
		if err := r.ours.weigh(os.Getpid()); err != nil {
			return result{}, err
		}
	}
	for _, function := range c.peers {
		rival, err := startPeer(ctx, python, function, c.threads())
		if err != nil {
			return result{}, err
		}
		defer rival.close()
		var opening opening
		if err := rival.ask(c.inputs, &opening); err != nil {
			return result{}, err
		}
		difference := largestDifference(answer, opening.Answer)
		if c.difference != nil && !math.IsInf(difference, 1) {
			difference = c.difference(answer, opening.Answer)
		}
		if !(difference <= c.tolerance) {
			return result{}, fmt.Errorf("our answer and that of %s differ by %g, more than %g", opening.Name, difference, c.tolerance)
		}
		r.peers = append(r.peers, &side{name: opening.Name, difference: difference, first: opening.Took, timeCalls: rival.timeCalls})
		if c.weighed {
			if err := r.peers[len(r.peers)-1].weigh(rival.process.Process.Pid); err != nil {
				return result{}, err
			}
		}
	}
	if err := takeTurns(append([]*side{r.ours}, r.peers...), budget, c.allCores); err != nil {
		return result{}, err
	}
	for _, s := range append(r.peers, r.ours) {
		s.divide(max(c.items, 1))
	}
	slices.SortFunc(r.peers, func(a, b *side) int { return cmp.Compare(a.median(), b.median()) })
	return r, nil
}

func takeTurns(sides []*side, budget time.Duration, settle bool) error {
	const leastRounds = 3
	for round, start := 0, time.Now(); round < leastRounds || time.Since(start) < budget; round++ {
		for _, s := range sides {
			if settle {
				time.Sleep(settling)
			}
			if err := s.takeTurn(); err != nil {
				return err
			}
		}
	}
	return nil
}

func timeCalls(run func() error, calls int) (mean time.Duration, err error) {
	start := time.Now()
	for range calls {
		if err := run(); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / time.Duration(calls), nil
}

func largestDifference(ours, theirs []float64) float64 {
	if len(ours) == 0 || len(ours) != len(theirs) || floats.HasNaN(ours) || floats.HasNaN(theirs) {
		return math.Inf(1)
	}
	return floats.Distance(ours, theirs, math.Inf(1))
}
