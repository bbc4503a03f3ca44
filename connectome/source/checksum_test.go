package source

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestChecksumIsOfTheFirstWholeReading(t *testing.T) {
	for _, aside := range []bool{false, true} {
		h, want, random := &Checksum{Background: aside}, sha256.New(), rand.NewChaCha8([32]byte{})
		finish := func() string { h.finish(); return h.String() }
		buffer := make([]byte, 5000) // reused, as a reader's is
		h.restart()
		_, _ = h.Write(buffer)
		h.restart()
		for range 3 * mostBehind {
			_, _ = random.Read(buffer)
			_, _ = h.Write(buffer)
			want.Write(buffer)
		}
		sum := fmt.Sprintf("%x", want.Sum(nil))
		first := finish()
		h.restart()
		_, _ = h.Write(make([]byte, 3*mostBehind*len(buffer)))
		again := finish()
		_, _ = h.Write(buffer)
		if grown := finish(); first != sum || again != sum || grown != "" {
			t.Errorf("aside %v: got %q, %q and %q, want %s twice and then none", aside, first, again, grown, sum)
		}
	}
}
