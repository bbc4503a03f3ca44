package connectome

import (
	"fmt"
	"slices"
)

// A Method is a way to measure connectivity between regions.
type Method string

const (
	// Pearson features are the correlations themselves.
	Pearson Method = "pearson"
	// Tangent features are log(G^-½ C G^-½), where C is the correlation matrix
	// shrunk towards the identity and G is the arithmetic mean of the training C.
	Tangent Method = "tangent"
	// LedoitWolf features are nilearn's tangent: C is the Ledoit-Wolf covariance
	// and G is the geometric mean.
	LedoitWolf Method = "ledoit-wolf"
	// Given features were made elsewhere, and cannot be made from a scan.
	Given Method = "given"
)

// Methods lists every method that measures a scan, the default first.
func Methods() []Method {
	return []Method{Tangent, Pearson, LedoitWolf}
}

// Describe names the method in prose.
func (m Method) Describe() string {
	switch m {
	case Pearson:
		return "Pearson correlation"
	case Tangent:
		return "tangent space of shrunk correlations"
	case LedoitWolf:
		return "tangent space of Ledoit-Wolf covariances"
	case Given:
		return "vectors made elsewhere"
	}
	return string(m)
}

func (m Method) validate() error {
	if !slices.Contains(Methods(), m) {
		return fmt.Errorf("unknown features %q: choose from %v", m, Methods())
	}
	return nil
}
