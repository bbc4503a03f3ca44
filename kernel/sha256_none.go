//go:build !arm64 || noasm

package kernel

func sumInLanes([][32]byte, [][]byte) (done bool) { return false }
