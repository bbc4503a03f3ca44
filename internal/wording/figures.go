package wording

import (
	"fmt"
	"math"
	"time"
)

// Decimal writes v to that many places, or [Undefined].
func Decimal(v float64, places int) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return Undefined
	}
	return fmt.Sprintf("%.*f", places, v)
}

// Fraction words a figure such as an AUC.
func Fraction(v float64) string { return Decimal(v, 3) }

// Percent words a share of 1 in per cent, without the sign.
func Percent(share float64) string { return Decimal(100*share, 1) }

// Probability never rounds to certainty.
func Probability(p float64) string {
	switch {
	case p < 0.001:
		return "<0.001"
	case p > 0.999:
		return ">0.999"
	}
	return Fraction(p)
}

// Duration words a time in the units that suit it.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "under 1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

// Energy words a total whose uncertainty is not known.
func Energy(joules float64) string {
	switch {
	case joules >= 1e4:
		return fmt.Sprintf("%.1f kJ", joules/1e3)
	case joules >= 100:
		return fmt.Sprintf("%.0f J", joules)
	case joules >= 0.9995:
		return fmt.Sprintf("%.3g J", joules)
	case joules > 0:
		return fmt.Sprintf("%.3g mJ", 1000*joules)
	}
	return NotMeasured
}

// EnergyEstimate gives the uncertainty to two figures, and the value to the same
// place. A value that cannot be told from zero is given as an upper limit.
func EnergyEstimate(joules, uncertainty float64) string {
	switch {
	case !(uncertainty > 0):
		return Energy(joules)
	case max(joules, uncertainty) >= 1:
		return estimate(joules, uncertainty, "J")
	}
	return estimate(1e3*joules, 1e3*uncertainty, "mJ")
}

// BriefEnergyEstimate spares a narrow column the zeros of an energy below a millijoule.
func BriefEnergyEstimate(joules, uncertainty float64) string {
	if uncertainty > 0 && max(joules, uncertainty) < 1e-3 {
		return estimate(1e6*joules, 1e6*uncertainty, "µJ")
	}
	return EnergyEstimate(joules, uncertainty)
}

func estimate(value, margin float64, unit string) string {
	places := max(0, 1-int(math.Floor(math.Log10(margin))))
	if value <= margin {
		return fmt.Sprintf("under %.*f %s", places, max(value, 0)+margin, unit)
	}
	return fmt.Sprintf("%.*f ± %.*f %s", places, value, places, margin, unit)
}
