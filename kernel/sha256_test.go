package kernel

import (
	"crypto/sha256"
	"testing"
)

// checkSHA256 tries every length across the first blocks, beside longer and shorter messages.
func checkSHA256(t *testing.T) {
	t.Helper()
	random := seeded()
	text := asBytes(randomInt8(random, 2000, -128))
	for length := range 200 {
		messages := make([][]byte, 1+length%(2*SHA256Lanes+1))
		for i := range messages {
			messages[i] = text[random.IntN(1000):][:random.IntN(1000)]
		}
		messages[random.IntN(len(messages))] = text[:length]
		sums := make([][sha256.Size]byte, len(messages))
		SumSHA256(sums, messages)
		for i, message := range messages {
			if sums[i] != sha256.Sum256(message) {
				t.Fatalf("message %d of %d, with %d bytes, has the sum %x", i, len(messages), len(message), sums[i])
			}
		}
	}
}

func TestSumSHA256(t *testing.T) { checkSHA256(t) }
