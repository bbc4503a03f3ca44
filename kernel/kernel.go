// Package kernel is boldbox's arithmetic. Call Dense.Forward for an int8 layer,
// Mul for a float32 matrix product, and Quantize to get from floats to int8.
//
// The fastest back end that the processor has is chosen at start-up, unless
// $BOLDBOX_KERNEL names another. Every back end gives the same bits, except in
// float sums (Dot, Combine, SumMoments, SumDeviations, UpdateAndApply, Interpolate, AddGram
// and the matrix products), which may round differently.
//
// The arithmetic runs on the calling goroutine and may be called from many at
// once, which Parallel arranges. It does not allocate, once a matrix product has
// made its first scratch buffer. It panics if a slice is too short for its
// stated shape.
package kernel

//go:generate go run ./internal/asmgen

import (
	"log"
	"os"
	"slices"
)

// A backend is an instruction set and the tile sizes of its innermost loops.
// Those are reached by direct calls, since a function value would force
// callers' arrays onto the heap.
type backend struct {
	name        string
	simd        bool // false for the plain Go twin
	wide        bool // AVX-512 rather than AVX2
	rescales    bool // whether it has a loop for Requantize
	panelWidth  int  // columns of a float tile
	int8Rows    int  // rows of an int8 tile
	int8Outputs int  // a group of outputs is a multiple of this
	minInputs   int  // the shortest row that the int8 loop can take
}

var (
	plainGo = &backend{name: "go", panelWidth: 16}
	active  = choose(append(simdBackends(), plainGo), os.Getenv("BOLDBOX_KERNEL"), (*backend).agreesWithGo)
)

// Backend names the instruction set in use: "neon", "avx512-vnni", "avx2" or "go".
func Backend() string { return active.name }

// choose returns the first sound candidate, trying the wanted one first.
func choose(candidates []*backend, wanted string, sound func(*backend) bool) *backend {
	if i := slices.IndexFunc(candidates, func(k *backend) bool { return k.name == wanted }); i >= 0 {
		candidates = candidates[i:]
	} else if wanted != "" {
		log.Printf("kernel: ignoring BOLDBOX_KERNEL=%q, which is not a back end of this processor", wanted)
	}
	for _, k := range candidates {
		if k.simd && !sound(k) {
			log.Printf("kernel: not using the %s back end, which failed its start-up check", k.name)
			continue
		}
		return k
	}
	return plainGo
}
