package source

import (
	"bytes"
	"crypto/sha256"
	"io"
	"sync"

	"github.com/boldbox/boldbox/kernel"
)

// smallFile bounds the memory of files that are hashed together.
const smallFile = 2 << 20

var fileBuffers = sync.Pool{New: func() any { return new(boundedBuffer) }}

// StartTogether starts on the sums of a few small files, as many as [kernel.SHA256Lanes]
// at best. It passes over the rest, which [Checksum.Sum] works out one by one.
func StartTogether(checksums []*Checksum) {
	var group []*Checksum
	for _, c := range checksums {
		if c.first != nil && c.first.size <= smallFile {
			c.started.Do(func() { group = append(group, c) })
		}
	}
	go func() {
		contents, seen, sums := make([][]byte, len(group)), make([]digest, len(group)), make([][sha256.Size]byte, len(group))
		for i, c := range group {
			buffer, _ := fileBuffers.Get().(*boundedBuffer)
			defer fileBuffers.Put(buffer)
			buffer.kept.Reset()
			seen[i] = c.readAgain(buffer)
			contents[i] = buffer.kept.Bytes()
		}
		kernel.SumSHA256(sums, contents)
		for i, c := range group {
			c.settle(sums[i][:], seen[i])
		}
	}()
}

// A boundedBuffer stops a file that has grown since it was scored.
type boundedBuffer struct{ kept bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > smallFile {
		return 0, io.ErrShortWrite
	}
	return b.kept.Write(p)
}
