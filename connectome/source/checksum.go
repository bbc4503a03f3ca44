package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
)

// mostBehind is how many reads the hash may lag by, which bounds their copies.
const mostBehind = 32

// A Checksum takes one file's SHA-256 once, however many packs read the file.
// A Pi 4 has no instructions for that, and hashes more slowly than it parses.
type Checksum struct {
	// Background moves the work to another core.
	Background bool

	state   hash.Hash
	pending []chan struct{} // one for each read, closed once that is hashed
	sum     string
	// read counts the bytes of this reading, and summed those behind the sum.
	read, summed int64
}

// restart forgets a reading that stopped before the end.
func (h *Checksum) restart() { h.state, h.pending, h.read = sha256.New(), nil, 0 }

// Write adds to the sum, and never fails.
func (h *Checksum) Write(p []byte) (int, error) {
	switch h.read += int64(len(p)); {
	case h.sum != "" || len(p) == 0:
	case h.Background:
		h.catchUp(mostBehind)
		state, earlier, done, kept := h.state, h.pending, make(chan struct{}), bytes.Clone(p)
		h.pending = append(h.pending, done)
		go func() {
			if len(earlier) > 0 {
				<-earlier[len(earlier)-1]
			}
			state.Write(kept)
			close(done)
		}()
	default:
		h.state.Write(p)
	}
	return len(p), nil
}

func (h *Checksum) catchUp(behind int) {
	for ; len(h.pending) > behind; h.pending = h.pending[1:] {
		<-h.pending[0]
	}
}

// finish is called at the end of the file.
func (h *Checksum) finish() {
	if h.catchUp(0); h.sum == "" {
		h.sum, h.summed = hex.EncodeToString(h.state.Sum(nil)), h.read
	}
}

// String returns the sum in hexadecimal. It is empty if the last reading
// stopped early, or found the file changed in size.
func (h *Checksum) String() string {
	if h.read != h.summed {
		return ""
	}
	return h.sum
}
