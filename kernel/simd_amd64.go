//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

// simdBackends lists what the processor has, fastest first.
func simdBackends() []*backend {
	x86 := &cpu.X86
	if !x86.HasAVX2 || !x86.HasFMA {
		return nil
	}
	avx2 := &backend{name: "avx2", simd: true, rescales: true, panelWidth: 16, int8Rows: 16, int8Outputs: 8, minInputs: 32}
	if !x86.HasAVX512F || !x86.HasAVX512BW || !x86.HasAVX512DQ || !x86.HasAVX512VL || !x86.HasAVX512VNNI || !x86.HasBMI2 {
		return []*backend{avx2}
	}
	return []*backend{{name: "avx512-vnni", simd: true, wide: true, rescales: true, panelWidth: 32, int8Rows: 4, int8Outputs: 64, minInputs: 1}, avx2}
}

//go:noescape
func floatTileWide(c *float32, cStride int, a *float32, aRow, aCol int, panel *float32, rows, depth int, alpha, beta float32)

//go:noescape
func int8StripWide(acc *int32, accStride int, x *int8, xStride int, w *int8, wStride, rows, outputs, n int)

// packPanelsWide fills outputs × panelDepth(n) bytes, for a multiple of wideLanes outputs.
//
//go:noescape
func packPanelsWide(panels, w *int8, wStride, outputs, n int)

// int8PanelsWide is int8StripGo, for weights that packPanelsWide has laid out.
//
//go:noescape
func int8PanelsWide(acc *int32, accStride int, x *int8, xStride int, panels *int8, rows, outputs, n int)

//go:noescape
func int8BlocksWide(acc *int32, x, w *int8, starts *int32, blocks int)

// requantizeWide takes one row, of a positive multiple of vectorStep sums.
//
//go:noescape
func requantizeWide(dst *int8, acc *int32, factors *Rescale, n int, zero int64)

//go:noescape
func requantizeAVX2(dst *int8, acc *int32, factors *Rescale, n int, zero int64)

// maxPoolWide is MaxPool, for a positive multiple of wideLanes columns.
//
//go:noescape
func maxPoolWide(greatest, winners, values *int32, n, stride, rows int)

// The next three are their namesakes in simd.go, for a positive multiple of wideLanes values.

//go:noescape
func quantizeWide(dst *int8, src, centre *float32, n int, inverseScale float32, zero, lowest int32)

//go:noescape
func toSinglesWide(dst *float32, src *float64, n int) uint32

//go:noescape
func momentsWide(lanes *[5][4]float32, x, centre, y *float32, n int)

// multiplyOnlyWide does 1,024 products a pass.
func multiplyOnlyWide(passes int)

//go:noescape
func readOnlyWide(data *int8, quarter int)
