//go:build !amd64 || noasm

package kernel

// Only amd64 has a second vector width.

func floatTileWide(*float32, int, *float32, int, int, *float32, int, int, float32, float32) {
	panic(noAssembly)
}

func int8StripWide(*int32, int, *int8, int, *int8, int, int, int, int) { panic(noAssembly) }

const noAssembly = "kernel: this build has no such assembly"
