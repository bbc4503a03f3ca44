//go:build !noasm

package kernel

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/big"
	"sync"

	"golang.org/x/sys/cpu"
)

// shaWords holds one 32-bit word for each lane.
type shaWords = [SHA256Lanes]uint32

// sha256SIMD takes a positive number of blocks from each message.
//
//go:noescape
func sha256SIMD(state *[8]shaWords, messages *[SHA256Lanes]*byte, constants *[64]shaWords, blocks int)

// shaTables are the fractions of the first primes' square roots and cube roots.
type shaTables struct {
	initial   [8]uint32
	constants [64]shaWords
}

func newSHATables() *shaTables {
	fraction := func(root float64) uint32 { return uint32(uint64(root * (1 << 32))) }
	t := new(shaTables)
	for n, found := int64(2), 0; found < len(t.constants); n++ {
		if !big.NewInt(n).ProbablyPrime(0) {
			continue
		}
		if found < len(t.initial) {
			t.initial[found] = fraction(math.Sqrt(float64(n)))
		}
		k := fraction(math.Cbrt(float64(n)))
		t.constants[found] = shaWords{k, k, k, k}
		found++
	}
	return t
}

// checkedSHATables is nil if the lanes fail their start-up check.
var checkedSHATables = sync.OnceValue(func() *shaTables {
	text := []byte("Each lane gets a different part of this text, and the longest takes more than one block.")
	t, messages := newSHATables(), [][]byte{text, text[1:], text[30:], text[:3]}
	var sums [SHA256Lanes][sha256.Size]byte
	t.sum(sums[:], messages)
	for i, message := range messages {
		if sums[i] != sha256.Sum256(message) {
			return nil
		}
	}
	return t
})

func sumInLanes(sums [][sha256.Size]byte, messages [][]byte) (done bool) {
	if cpu.ARM64.HasSHA2 || !active.simd || checkedSHATables() == nil {
		return false
	}
	for first, count := range spans(len(messages), SHA256Lanes) {
		checkedSHATables().sum(sums[first:], messages[first:first+count])
	}
	return true
}

// sum takes up to SHA256Lanes messages.
func (t *shaTables) sum(sums [][sha256.Size]byte, messages [][]byte) {
	var (
		state [8]shaWords
		// A lane has its whole blocks left, and then the padded end of its message.
		left, ends [SHA256Lanes][]byte
		room       [SHA256Lanes][2 * sha256.BlockSize]byte
	)
	for lane, message := range messages {
		for i, word := range t.initial {
			state[i][lane] = word
		}
		whole := len(message) &^ (sha256.BlockSize - 1)
		end := append(append(room[lane][:0], message[whole:]...), 0x80)
		end = end[:ceilDiv(len(end)+8, sha256.BlockSize)*sha256.BlockSize-8]
		left[lane], ends[lane] = message[:whole], binary.BigEndian.AppendUint64(end, 8*uint64(len(message)))
	}
	for {
		var shortest []byte
		for lane := range messages {
			if len(left[lane]) == 0 {
				left[lane], ends[lane] = ends[lane], nil
			}
			if n := len(left[lane]); n > 0 && (shortest == nil || n < len(shortest)) {
				shortest = left[lane]
			}
		}
		if shortest == nil {
			return
		}
		var starts [SHA256Lanes]*byte
		for lane, rest := range left {
			if starts[lane] = &shortest[0]; len(rest) > 0 { // an idle lane hashes another's bytes, to no effect
				starts[lane] = &rest[0]
			}
		}
		sha256SIMD(&state, &starts, &t.constants, len(shortest)/sha256.BlockSize)
		for lane, rest := range left {
			if len(rest) > 0 {
				left[lane] = rest[len(shortest):]
				for i := range state {
					binary.BigEndian.PutUint32(sums[lane][4*i:], state[i][lane])
				}
			}
		}
	}
}
