//go:build !(amd64 || arm64) || noasm

package kernel

// With no SIMD back end on offer, the drivers call none of the loops below.
func simdBackends() []*backend { return nil }

func quantizeSIMD(*int8, *float32, int, float32, int32, int32)         { panic(noAssembly) }
func dequantizeSIMD(*float32, *int8, int, float32, int32)              { panic(noAssembly) }
func dotSIMD(_, _ *float32, _ int) float32                             { panic(noAssembly) }
func axpySIMD(_, _ *float32, _ int, _ float32)                         { panic(noAssembly) }
func scaleSIMD(*float32, int, float32)                                 { panic(noAssembly) }
func maxAbsSIMD(*float32, int) uint32                                  { panic(noAssembly) }
func adamSIMD(_, _, _, _ *float32, _ int, _ *[9]float32)               { panic(noAssembly) }
func transposeSIMD(*float32, int, *float32, int, int)                  { panic(noAssembly) }
func copyRunsSIMD(*float32, int, *float32, int, int)                   { panic(noAssembly) }
func int8StripSIMD(*int32, int, *int8, int, *int8, int, int, int, int) { panic(noAssembly) }

func floatTileSIMD(*float32, int, *float32, int, int, *float32, int, int, float32, float32) {
	panic(noAssembly)
}
