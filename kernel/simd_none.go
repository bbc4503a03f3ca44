//go:build !(amd64 || arm64) || noasm

package kernel

// With no SIMD back end on offer, the drivers call none of the loops below.
func simdBackends() []*backend { return nil }

func quantizeSIMD(_ *int8, _, _ *float32, _ int, _ float32, _, _ int32)   { panic(noAssembly) }
func toSinglesSIMD(*float32, *float64, int) uint32                        { panic(noAssembly) }
func fromPixelsSIMD(_ *float32, _ *byte, _ int, _, _ int32, _, _ float32) { panic(noAssembly) }

func fromHalvesSIMD(*float32, *uint16, int)                 { panic(noAssembly) }
func momentsSIMD(_ *[5][4]float32, _, _, _ *float32, _ int) { panic(noAssembly) }
func raiseSIMD(_, _, _ *int32, _ int, _ int32)              { panic(noAssembly) }
func int8BlocksSIMD(_ *int32, _, _ *int8, _ *int32, _ int)  { panic(noAssembly) }
func readOnlySIMD(*int8, int)                               { panic(noAssembly) }
func multiplyOnlySIMD(int)                                  { panic(noAssembly) }

func dequantizeSIMD(*float32, *int8, int, float32, int32)              { panic(noAssembly) }
func dotSIMD(_, _ *float32, _ int) float32                             { panic(noAssembly) }
func axpySIMD(_, _ *float32, _ int, _ float32)                         { panic(noAssembly) }
func scaleSIMD(*float32, int, float32)                                 { panic(noAssembly) }
func maxAbsSIMD(*float32, int) uint32                                  { panic(noAssembly) }
func transposeSIMD(*float32, int, *float32, int, int)                  { panic(noAssembly) }
func copyRunsSIMD(*float32, int, *float32, int, int)                   { panic(noAssembly) }
func int8StripSIMD(*int32, int, *int8, int, *int8, int, int, int, int) { panic(noAssembly) }

func floatTileSIMD(*float32, int, *float32, int, int, *float32, int, int, float32, float32) {
	panic(noAssembly)
}

func adamSIMD(_ *float32, _ *AdamMoments, _ *int8, _ *Term, _, _, _, _ int, _ *adamConstants) uint32 {
	panic(noAssembly)
}

func combineSIMD(_, _, _ *float32, _, _, _ int)           { panic(noAssembly) }
func missingSIMD(*float64, int) uint32                    { panic(noAssembly) }
func addPresentSIMD(*float64, *int64, *float64, int)      { panic(noAssembly) }
func addDistancesSIMD(_, _, _ *float64, _ int)            { panic(noAssembly) }
func standardizeSIMD(_ *float32, _, _, _ *float64, _ int) { panic(noAssembly) }
func cosinesSIMD(_, _, _ *float32, _ int, _ float32)      { panic(noAssembly) }

func updateAndApplySIMD(_, _ *float32, _ int, _, _, _ *float32, _ int) { panic(noAssembly) }
func decaySIMD(_, _ *float32, _ int, _ *float32, _, _ int, _ float32)  { panic(noAssembly) }

func argMaxSumSIMD(_, _, _ *float32, _ int)                          { panic(noAssembly) }
func bestPartnerSIMD(_, _, _, _, _ *float32, _ int, _, _, _ float32) { panic(noAssembly) }

func locateSIMD(_ *int32, _, _, _, _ *float32, _ *axis, _ int)       { panic(noAssembly) }
func blendCellSIMD(*float32, int, *cells, *float32, int, int, int)   { panic(noAssembly) }
func blendSlopesSIMD(*float32, int, *cells, *float32, int, int, int) { panic(noAssembly) }
func multiplySIMD(_, _, _ *float32, _ int)                           { panic(noAssembly) }
func zeroMissingSIMD(*float32, int)                                  { panic(noAssembly) }
func inverseHypotSIMD(_, _ *float32, _ int, _ float32)               { panic(noAssembly) }
func gramTileSIMD(_ *[GramTile][4]float32, _, _ *float32, _, _ int)  { panic(noAssembly) }
