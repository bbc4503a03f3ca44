package kernel

import "crypto/sha256"

// SHA256Lanes is how many messages SumSHA256 can work on at once.
const SHA256Lanes = 4

// SumSHA256 sets each sum to its message's SHA-256. On an Arm core that has no
// instructions for that, such as the Pi 4's, several take little longer than one.
func SumSHA256(sums [][sha256.Size]byte, messages [][]byte) {
	if sums = sums[:len(messages):len(sums)]; len(messages) > 1 && sumInLanes(sums, messages) {
		return
	}
	for i, message := range messages {
		sums[i] = sha256.Sum256(message)
	}
}
