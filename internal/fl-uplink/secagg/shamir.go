package secagg

import (
	"crypto/rand"
	"errors"
	"math/big"
)

// A Share is one point on a secret polynomial. Site i holds the point at i+1.
type Share [33]byte

// prime is the first above 2²⁵⁶, so that any 32 bytes are a secret.
var prime = new(big.Int).Add(new(big.Int).Lsh(big.NewInt(1), 256), big.NewInt(297))

// splitSecret returns shares of which any threshold give the secret, and fewer nothing.
func splitSecret(secret []byte, sites, threshold int) ([]Share, error) {
	coefficients := make([]*big.Int, threshold)
	for i := range threshold - 1 {
		var err error
		if coefficients[i], err = rand.Int(rand.Reader, prime); err != nil {
			return nil, err
		}
	}
	coefficients[threshold-1] = new(big.Int).SetBytes(secret)
	shares := make([]Share, sites)
	for site := range shares {
		x, y := big.NewInt(int64(site+1)), new(big.Int)
		for _, coefficient := range coefficients {
			y.Mul(y, x).Add(y, coefficient)
		}
		y.Mod(y, prime).FillBytes(shares[site][:])
	}
	return shares, nil
}

// lagrange returns the weight of each holder's share in a secret.
func lagrange(holders []int) []*big.Int {
	weights := make([]*big.Int, len(holders))
	for i, holder := range holders {
		above, below := big.NewInt(1), big.NewInt(1)
		for _, other := range holders {
			if other != holder {
				above.Mul(above, big.NewInt(int64(other+1)))
				below.Mul(below, big.NewInt(int64(other-holder)))
			}
		}
		weights[i] = above.Mul(above, below.ModInverse(below.Mod(below, prime), prime)).Mod(above, prime)
	}
	return weights
}

var errInconsistent = errors.New("the sites' messages do not fit together, so the sum is void")

func joinShares(shares []Share, weights []*big.Int) ([]byte, error) {
	secret, term := new(big.Int), new(big.Int)
	for i, share := range shares {
		secret.Add(secret, term.Mul(term.SetBytes(share[:]), weights[i]))
	}
	if secret.Mod(secret, prime).BitLen() > 256 {
		return nil, errInconsistent
	}
	return secret.FillBytes(make([]byte, 32)), nil
}
