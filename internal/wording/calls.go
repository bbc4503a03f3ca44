package wording

import (
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/modelpack"
)

// Calls lists the calls from the lowest probabilities to the highest.
var Calls = [...]modelpack.Call{modelpack.Control, modelpack.Inconclusive, modelpack.Case}

// Question names the two groups that a pack tells apart, as in "Autism or control".
func Question(t modelpack.Target) string { return Capital(t.String()) + " or " + t.Controls() }

// ProbabilityOf is the heading for a scan's probability.
func ProbabilityOf(t modelpack.Target) string { return "Probability of the " + t.String() + " group" }

// Band words the range of probabilities in which no call is made.
func Band(low, high float64) string {
	return "inconclusive from " + Fraction(low) + " to " + Fraction(high)
}

// Groups counts cases and controls, as in "39 autism, 45 control".
func Groups(t modelpack.Target, cases, controls int) string {
	return fmt.Sprintf("%d %s, %d %s", cases, t, controls, t.Controls())
}

// ResultRecord is [TrackRecord], for a scan that the pack's record holds for.
func ResultRecord(p *modelpack.Pack, r modelpack.Result) string {
	if r.Validity == modelpack.NotValidated {
		return Capital(modelpack.NotValidatedNote) + ", so how often it is right is unknown."
	}
	return TrackRecord(p, r.Call)
}

// TrackRecord says how a call fared on scans held out from the pack's training.
func TrackRecord(p *modelpack.Pack, call modelpack.Call) string {
	r := p.Record
	all := r.Calls.All()
	right, total := r.Right(call)
	switch tally := r.Calls.Of(call); {
	case all.Total() == 0:
		return "How often this pack is right has not been measured."
	case !r.BeatsChance():
		return Unproven
	case r.Estimated && call == modelpack.Inconclusive:
		return fmt.Sprintf("Too close to call for about %.0f%% of held-out scans, as estimated from counts with noise.", 100*float64(total)/float64(all.Total()))
	case r.Estimated && total > 0:
		return fmt.Sprintf("This call is right for about %.0f%% of held-out scans, as estimated from counts with noise.", 100*r.Calls.ShareRight(call))
	case total == 0:
		return "No held-out scan received this call, so it is untested."
	case call == modelpack.Inconclusive:
		return fmt.Sprintf("Too close to call for %d of %s (%s).", total, Count(all.Total(), "held-out scan"), Groups(p.Target, tally.Cases, tally.Controls))
	case r.Balanced:
		return fmt.Sprintf("This call was right for %.0f%% of %s, with both groups weighted equally.", 100*r.Calls.ShareRight(call), Count(total, "held-out scan"))
	}
	return fmt.Sprintf("This call was right for %d of %s (%.0f%%), in a cohort of %s.",
		right, Count(total, "held-out scan"), 100*float64(right)/float64(total), Groups(p.Target, all.Cases, all.Controls))
}

// A Summary counts calls for each target, in the order in which the targets first appear.
type Summary []TargetCount

// A TargetCount says how many results for one target received each call.
type TargetCount struct {
	Target modelpack.Target
	Calls  [len(Calls)]int // indexed by call
}

// Add counts one result.
func (s *Summary) Add(t modelpack.Target, call modelpack.Call) {
	i := slices.IndexFunc(*s, func(c TargetCount) bool { return c.Target.Is(t) })
	if i < 0 {
		i, *s = len(*s), append(*s, TargetCount{Target: t})
	}
	(*s)[i].Calls[call]++
}
