package modelpack

// A Record holds the figures, on held-out scans, of the procedure that made a pack.
type Record struct {
	// Method says how the subjects were split.
	Method string
	// Balanced is set if Accuracy and CalibrationError weight the two groups
	// equally, as they do in every pack since format 2.
	Balanced bool `json:",omitempty"`
	// Estimated is set if the figures and Calls are a model's, fitted to counts with noise.
	Estimated bool `json:",omitempty"`
	// Accuracy, Sensitivity and Specificity count every scan, split at a probability of one half.
	Accuracy, Sensitivity, Specificity float64
	AUC                                float64
	// AccuracyInterval and AUCInterval are 95% confidence intervals.
	AccuracyInterval, AUCInterval [2]float64
	CalibrationError              float64
	// Calls says who received each call.
	Calls Calls
}

// A Tally counts scans by their true group.
type Tally struct {
	Cases    int `json:"Autism"`
	Controls int `json:"Control"`
}

// Calls counts the held-out scans that received each call. The stored names
// date from when every pack was for autism.
type Calls struct {
	Case         Tally `json:"closer to autism group,omitzero"`
	Control      Tally `json:"closer to control group,omitzero"`
	Inconclusive Tally `json:"inconclusive,omitzero"`
}

// Of returns one call's tally.
func (c *Calls) Of(call Call) *Tally {
	return [...]*Tally{Case: &c.Case, Control: &c.Control, Inconclusive: &c.Inconclusive}[call]
}

// All adds up the three calls.
func (c *Calls) All() Tally {
	return Tally{c.Case.Cases + c.Control.Cases + c.Inconclusive.Cases, c.Case.Controls + c.Control.Controls + c.Inconclusive.Controls}
}

// Total counts both groups.
func (t Tally) Total() int { return t.Cases + t.Controls }

// Right returns how many of the held-out scans that received a call
// belonged to the group that it names, and how many received it.
func (r Record) Right(call Call) (right, total int) {
	tally := r.Calls.Of(call)
	switch call {
	case Case:
		right = tally.Cases
	case Control:
		right = tally.Controls
	}
	return right, tally.Total()
}

// ShareRight returns how often a call other than Inconclusive would have been
// right, had the two groups been equally large.
func (c *Calls) ShareRight(call Call) float64 {
	tally, all := c.Of(call), c.All()
	cases, controls := float64(tally.Cases)/float64(all.Cases), float64(tally.Controls)/float64(all.Controls)
	if call == Case {
		return cases / (cases + controls)
	}
	return controls / (cases + controls)
}

// BalancedAccuracy weights the groups equally, even if the record's own Accuracy does not.
func (r Record) BalancedAccuracy() float64 {
	if r.Balanced {
		return r.Accuracy
	}
	return (r.Sensitivity + r.Specificity) / 2
}

// BeatsChance reports whether the record shows that the pack does better than guessing.
func (r Record) BeatsChance() bool { return r.AUCInterval[0] > 0.5 }
