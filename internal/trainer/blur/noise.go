// Package blur adds noise to all that a pack or a sum releases of a cohort, so
// that subtracting two releases does not give the scan of a patient who is in
// only one. Call [For], and then the methods of its [Noise].
//
// The noise is keyed by a hash of every scan. The same cohort gets the same
// noise, so training is repeatable and the noise cannot be averaged away. Any
// other cohort gets fresh noise, which nobody can redraw who lacks one scan.
//
// This is not differential privacy: it does not hide whether a scan that
// someone already holds was in the cohort.
package blur

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/linalg"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// Strength is the length of the noise, as a multiple of the largest one
// subject's term. The difference of two releases then correlates with that term
// by 1/√(1 + 2×4²) = 0.17, and with any other subject's by less.
const Strength = 4

// A Noise is one cohort's secret source of noise. A nil Noise, for a cohort that is public, changes nothing.
type Noise struct{ key [sha256.Size]byte }

// For returns the members' Noise. It depends on their scans and groups, and not on their names or order.
func For(members []cohort.Member) *Noise {
	digests, buffers := make([][]byte, len(members)), make([][]float32, parallel.Workers())
	parallel.For(len(members), func(worker, i int) {
		values := members[i].Vector
		if score := members[i].Score; score != nil {
			if values = score.Features; values == nil { // a federation's counts
				values = []float32{float32(score.Margin)}
			}
		} else if c := members[i].Connectivity; c != nil {
			values = slices.Grow(buffers[worker][:0], connectome.Edges(c.Regions()))[:connectome.Edges(c.Regions())]
			c.Correlations(values)
			buffers[worker] = values
		}
		digests[i], _ = binary.Append(digest(values), binary.LittleEndian, members[i].Case) // a bool always encodes
	})
	slices.SortFunc(digests, bytes.Compare)
	return &Noise{sha256.Sum256(slices.Concat(digests...))}
}

func digest(values []float32) []byte {
	hash := sha256.New()
	var buffer [4096]byte
	for chunk := range slices.Chunk(values, len(buffer)/4) {
		for i, value := range chunk {
			binary.LittleEndian.PutUint32(buffer[4*i:], math.Float32bits(value))
		}
		hash.Write(buffer[:4*len(chunk)])
	}
	return hash.Sum(nil)
}

// With returns a Noise that is fresh for each context, and just as secret.
func (n *Noise) With(context []byte) *Noise {
	if n == nil {
		return nil
	}
	return &Noise{sha256.Sum256(slices.Concat(n.key[:], context))}
}

func (n *Noise) random(purpose string) *rand.Rand {
	return rand.New(rand.NewChaCha8(n.With([]byte(purpose)).key))
}

// Seed makes a seed secret, so that nobody can subtract a network's random first weights.
func (n *Noise) Seed(seed uint64) uint64 {
	if n == nil {
		return seed
	}
	return n.With(binary.AppendUvarint(nil, seed)).random("seed").Uint64()
}

// freshShare of the variance is drawn afresh for each value that is blurred. If
// all of it stayed, two releases of one cohort with other settings could cancel
// it. If none did, their average would thin it.
const freshShare = 0.25

// Draw returns count independent normal values with that standard deviation,
// for blurring signal. Each kind of release has its own purpose.
func (n *Noise) Draw(purpose string, signal []float32, count int, deviation float64) []float32 {
	values := make([]float32, count)
	if n == nil {
		return values
	}
	lasting, fresh := n.random(purpose), n.With(digest(signal)).random(purpose)
	for i := range values {
		values[i] = float32(deviation * (math.Sqrt(1-freshShare)*lasting.NormFloat64() + math.Sqrt(freshShare)*fresh.NormFloat64()))
	}
	return values
}

// ForSum returns the noise for a sum in which no subject's term is longer than largest.
func (n *Noise) ForSum(purpose string, sum []float32, largest float64) []float32 {
	return n.Draw(purpose, sum, len(sum), Strength*largest/math.Sqrt(float64(len(sum))))
}

// Mix adds noise that varies together between the rows as they do themselves, so
// that no combination of rows is clearer than one. Each row's noise is that
// share of its own length. A zero stays zero, as pruning needs.
func (n *Noise) Mix(purpose string, rows kernel.Matrix, share float64) {
	if n == nil {
		return
	}
	// With rows = S·Q for orthonormal Q, the noise is S·Z: the rows with a random Q.
	shape := linalg.Cholesky(gram(rows))
	draws := kernel.NewMatrix(shape.Cols, rows.Cols, n.Draw(purpose, rows.Data, shape.Cols*rows.Cols, share/math.Sqrt(float64(rows.Cols))))
	noise := kernel.NewMatrix(rows.Rows, rows.Cols, nil)
	kernel.Mul(noise, shape, draws)
	for i, value := range rows.Data {
		if value != 0 {
			rows.Data[i] += noise.Data[i]
		}
	}
}
