//go:build !amd64 || noasm

package kernel

// These stand in for the loops of simd_amd64.go, which no back end here calls.

func floatTileWide(*float32, int, *float32, int, int, *float32, int, int, float32, float32) {
	panic(noAssembly)
}

func int8StripWide(*int32, int, *int8, int, *int8, int, int, int, int) { panic(noAssembly) }

func packPanelsWide(*int8, *int8, int, int, int) { panic(noAssembly) }

func int8PanelsWide(*int32, int, *int8, int, *int8, int, int, int) { panic(noAssembly) }

func int8BlocksWide(*int32, *int8, *int8, *int32, int) { panic(noAssembly) }

func requantizeWide(*int8, *int32, *Rescale, int, int64) { panic(noAssembly) }

func requantizeAVX2(*int8, *int32, *Rescale, int, int64) { panic(noAssembly) }

func quantizeWide(*int8, *float32, *float32, int, float32, int32, int32) { panic(noAssembly) }

func toSinglesWide(*float32, *float64, int) uint32 { panic(noAssembly) }

func momentsWide(*[5][4]float32, *float32, *float32, *float32, int) { panic(noAssembly) }

func maxPoolWide(*int32, *int32, *int32, int, int, int) { panic(noAssembly) }

func multiplyOnlyWide(int) { panic(noAssembly) }

func readOnlyWide(*int8, int) { panic(noAssembly) }

const noAssembly = "kernel: this build has no such assembly"
