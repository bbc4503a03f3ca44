// Package secagg adds up vectors so that only their sum can be seen, after
// Bonawitz et al. 2017. Each site makes a [Client] and the coordinator a
// [Server]. Both are good for one sum, and do no I/O.
//
//	Client.Keys    → NewServer            the roster goes to every site
//	Client.Share   → Server.AddShares     Server.Inbox goes to each
//	Client.Mask    → Server.AddMasked     Server.Survivors goes to every site
//	Client.Unmask  → Server.AddUnmasking  Server.Sum
//
// Sites may drop out at any point, as long as a threshold of them remains. The
// coordinator is taken to follow the protocol, and to study all that it sees.
package secagg

import (
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Limits on one sum.
const (
	// MinSites is the fewest whose sum is ever revealed. Of two, each would learn the other's term.
	MinSites = 3
	MaxSites = 1024
	// Resolution is the step to which each value is rounded. The sum of the rounded values is exact.
	Resolution = 1.0 / (1 << 28)
	// MaxValue bounds each value's magnitude, so that no sum can overflow.
	MaxValue = (1 << 62) * Resolution / MaxSites
)

// ErrTooFew reports that too few sites remain for the sum to be revealed.
var ErrTooFew = errors.New("too few sites")

// Keys are a site's X25519 public keys for one sum.
type Keys struct {
	// Seal protects the shares that other sites send it, and Mask agrees the masks.
	Seal, Mask [32]byte
}

// Check refuses keys that would make the sum fail for everyone.
func (k Keys) Check(others []Keys) error {
	keys := [][32]byte{k.Seal, k.Mask}
	if k.Seal == k.Mask || !usable(k.Seal) || !usable(k.Mask) {
		return errors.New("its keys are unusable")
	}
	for _, other := range others {
		if slices.Contains(keys, other.Seal) || slices.Contains(keys, other.Mask) {
			return errors.New("its keys are another site's")
		}
	}
	return nil
}

// usable finds the points of low order, with which no secret can be agreed.
func usable(key [32]byte) bool {
	probe, probeErr := ecdh.X25519().NewPrivateKey(make([]byte, len(key)))
	public, err := ecdh.X25519().NewPublicKey(key[:])
	if probeErr == nil && err == nil {
		_, err = probe.ECDH(public)
	}
	return probeErr == nil && err == nil
}

// Threshold returns how many of the roster's sites must stay to the end. It is
// a majority, so that no two sets of them can be told different things.
func Threshold(roster, quorum int) int { return max(MinSites, roster/2+1, quorum) }

// MaskedSize returns the bytes in a masked vector of that length. One more word
// counts the sites, which shows whether the masks have cancelled.
func MaskedSize(length int) int { return 8 * (length + 1) }

func enough(sites, threshold int) error {
	if sites < threshold {
		return fmt.Errorf("%w: %d remain, and the sum needs %d", ErrTooFew, sites, threshold)
	}
	return nil
}

func encode(values []float64) ([]uint64, error) {
	words := make([]uint64, len(values)+1)
	for i, value := range values {
		if !(math.Abs(value) <= MaxValue) {
			// The value is left out, since errors reach the coordinator.
			return nil, fmt.Errorf("its answer holds a value that is not a number within ±%d", int(MaxValue))
		}
		words[i] = uint64(int64(math.RoundToEven(value / Resolution)))
	}
	words[len(values)] = 1
	return words, nil
}

// agree derives the key that two sites share for one purpose.
func agree(own *ecdh.PrivateKey, other [32]byte, purpose string) ([]byte, error) {
	public, err := ecdh.X25519().NewPublicKey(other[:])
	if err != nil {
		return nil, err
	}
	shared, err := own.ECDH(public)
	if err != nil {
		return nil, err
	}
	return hkdf.Key(sha256.New, shared, nil, "boldbox secagg "+purpose, 32)
}
