package modelpack

import (
	"errors"
	"math"
)

// A Calibration turns a network's margin into a probability and a call.
type Calibration struct {
	// The probability is the logistic function of Slope × margin + Intercept.
	Slope, Intercept float64
	// Probabilities from Low to High are inconclusive.
	Low, High float64
}

// Probability returns the probability of the case group.
func (c Calibration) Probability(margin float64) float64 {
	return 1 / (1 + math.Exp(-math.FMA(c.Slope, margin, c.Intercept)))
}

// Call words a probability.
func (c Calibration) Call(probability float64) Call {
	switch {
	case probability > c.High:
		return Case
	case probability < c.Low:
		return Control
	}
	return Inconclusive
}

func (c Calibration) validate() error {
	finite := !math.IsNaN(c.Slope+c.Intercept) && !math.IsInf(c.Slope+c.Intercept, 0)
	ordered := 0 <= c.Low && c.Low <= c.High && c.High <= 1
	if !finite || !ordered {
		return errors.New("its calibration is out of range")
	}
	return nil
}
