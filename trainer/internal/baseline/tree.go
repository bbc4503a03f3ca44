package baseline

import (
	"math/bits"
	"math/rand/v2"
)

type tree struct {
	root     *node
	outOfBag []ballot
}

// A ballot is a tree's vote on a training row that it had not seen.
type ballot struct {
	row  int32
	vote float32
}

// A node sends bins up to its threshold to the left. A leaf has only a vote.
type node struct {
	left, right *node
	feature     int
	threshold   uint8
	vote        float32
	// fall is in proportion to the split's fall in Gini impurity, weighted by its draws.
	fall float32
}

func (n *node) decide(binOf func(feature int) uint8) float32 {
	for n.left != nil {
		if binOf(n.feature) <= n.threshold {
			n = n.left
		} else {
			n = n.right
		}
	}
	return n.vote
}

// A tally counts draws in its low half and the cases among them in its high
// half, so that one addition serves both.
type tally uint64

func (t tally) counts() (all, cases float64) { return float64(uint32(t)), float64(uint32(t >> 32)) }

// A sample is a row, with the times that it was drawn.
type sample struct {
	row   int
	drawn tally
}

// A grower holds the state of one tree's growth.
type grower struct {
	binned
	random *rand.Rand
	width  int
	// deck holds every feature, and is dealt from anew at each node.
	deck      []int
	histogram [bins]tally
}

// grow makes a tree that tries width features at each node.
func (p *plot) grow(random *rand.Rand, width int) tree {
	draws := make([]tally, p.people)
	for range draws {
		draws[random.IntN(p.people)]++
	}
	var samples []sample
	var t tree
	for row, person := range p.person {
		switch drawn := draws[person]; {
		case drawn == 0:
			t.outOfBag = append(t.outOfBag, ballot{row: int32(row)})
		case p.isCase[row]:
			samples = append(samples, sample{row, drawn<<32 | drawn})
		default:
			samples = append(samples, sample{row, drawn})
		}
	}
	g := grower{binned: p.binned, random: random, width: width, deck: upTo(len(p.scales))}
	t.root = g.branch(samples)
	for i, b := range t.outOfBag {
		t.outOfBag[i].vote = t.root.decide(func(feature int) uint8 { return p.column(feature)[b.row] })
	}
	return t
}

// branch splits the samples until each leaf is pure or cannot be split.
func (g *grower) branch(samples []sample) *node {
	var total tally
	for _, s := range samples {
		total += s.drawn
	}
	all, cases := total.counts()
	n := &node{vote: float32(2*cases/all - 1)}
	if cases == 0 || cases == all {
		return n
	}
	best, perfect := noGain, cases*(all-cases)
	// As in scikit-learn, the deal goes on until some feature can be split.
	for i := 0; i < len(g.deck) && (i < g.width || best == noGain) && best < perfect; i++ {
		j := i + g.random.IntN(len(g.deck)-i)
		g.deck[i], g.deck[j] = g.deck[j], g.deck[i]
		if threshold, gain := g.bestSplit(g.column(g.deck[i]), samples, total, best); gain > best {
			n.feature, n.threshold, best = g.deck[i], threshold, gain
		}
	}
	if best == noGain {
		return n
	}
	n.fall = float32(best / all)
	column, left := g.column(n.feature), 0
	for i, s := range samples {
		if column[s.row] <= n.threshold {
			samples[i], samples[left] = samples[left], s
			left++
		}
	}
	n.left, n.right = g.branch(samples[:left]), g.branch(samples[left:])
	return n
}

// noGain is less than any split's gain.
const noGain = -1.0

// bestSplit looks for a threshold that gains more than the best so far. A gain
// is in proportion to the fall in Gini impurity.
func (g *grower) bestSplit(column []uint8, samples []sample, total tally, best float64) (threshold uint8, gain float64) {
	var filled uint64
	histogram := &g.histogram
	for _, s := range samples {
		bin := column[s.row] % bins
		histogram[bin] += s.drawn
		filled |= 1 << bin
	}
	all, cases := total.counts()
	var left tally
	for {
		bin := bits.TrailingZeros64(filled) % bins
		left, histogram[bin] = left+histogram[bin], 0
		if filled &= filled - 1; filled == 0 {
			return threshold, best
		}
		leftAll, leftCases := left.counts()
		excess, sizes := leftCases*all-cases*leftAll, leftAll*(all-leftAll)
		if excess*excess > best*sizes {
			threshold, best = uint8((bin+bits.TrailingZeros64(filled)-1)/2), excess*excess/sizes
		}
	}
}
