package x86

import "math"

func (a *asm) multiply() {
	a.begin("multiplySIMD", "func(dst, x, y *float32, n int)")
	dst, x, y := a.arg("dst"), a.arg("x"), a.arg("y")
	a.eachVector(4, func(c cursor) {
		a.VMOVUPS(c.floats(x), ymm(0))
		a.VMULPS(c.floats(y), ymm(0), ymm(0))
		a.VMOVUPS(ymm(0), c.floats(dst))
	})
}

func (a *asm) zeroMissing() {
	a.begin("zeroMissingSIMD", "func(x *float32, n int)")
	x := a.arg("x")
	a.eachVector(4, func(c cursor) {
		a.VMOVUPS(c.floats(x), ymm(0))
		a.VCMPPS(imm(ordered), ymm(0), ymm(0), ymm(1))
		a.VANDPS(ymm(1), ymm(0), ymm(0))
		a.VMOVUPS(ymm(0), c.floats(x))
	})
}

func (a *asm) inverseHypot() {
	a.begin("inverseHypotSIMD", "func(dst, x *float32, n int, floor float32)")
	dst, x, floor, one := a.arg("dst"), a.arg("x"), ymm(1), ymm(2)
	a.splat("floor", floor)
	a.splatConstant(math.Float32bits(1), one)
	a.eachVector(2, func(c cursor) {
		a.VMOVUPS(c.floats(x), ymm(0))
		a.VMULPS(ymm(0), ymm(0), ymm(0))
		a.VADDPS(floor, ymm(0), ymm(0))
		a.VSQRTPS(ymm(0), ymm(0))
		a.VDIVPS(ymm(0), one, ymm(0))
		a.VMOVUPS(ymm(0), c.floats(dst))
	})
}

func (a *asm) gramTile() {
	a.begin("gramTileSIMD", "func(tile, x, y *float32, stride, n int)")
	const side, sums, ys, value = 3, 0, 9, 12
	tile, stride := a.arg("tile"), a.byteStride("stride")
	x, y := a.rows(a.arg("x"), stride, side), a.rows(a.arg("y"), stride, side)
	a.zeroEach(sums, side*side)
	a.countDown(a.arg("n"), 8, func() {
		for j := range side {
			a.VMOVUPS(y.row(j), ymm(ys+j))
		}
		for i := range side {
			a.VMOVUPS(x.row(i), ymm(value))
			for j := range side {
				a.VFMADD231PS(ymm(value), ymm(ys+j), ymm(sums+side*i+j))
			}
		}
		a.advance(imm(32), x, y)
	})
	for i := range side {
		first := sums + side*i
		a.VHADDPS(ymm(first+1), ymm(first), ymm(first))
		a.VHADDPS(ymm(first+2), ymm(first+2), ymm(first+2))
		a.VHADDPS(ymm(first+2), ymm(first), ymm(first))
		a.VEXTRACTF128(imm(1), ymm(first), xmm(value))
		a.VADDPS(xmm(value), xmm(first), xmm(first))
		a.VMOVUPS(xmm(first), at(tile).Offset(16*i))
	}
}
