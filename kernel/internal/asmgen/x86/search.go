package x86

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

// lead keeps each lane's greatest value of vector 0, and where it was first
// seen. It uses vectors 1 and 12 to 15, and returns where it stored them.
func (a *asm) lead(value func(cursor)) (lanes reg.Register) {
	const greater = 14 // a predicate of VCMPPS
	greatest, start, position, step, ahead := ymm(12), ymm(13), ymm(14), ymm(15), ymm(1)
	a.splatConstant(math.Float32bits(float32(math.Inf(-1))), greatest)
	a.splatConstant(8, step)
	a.zero(13)
	a.zero(14)
	a.eachVector(2, func(c cursor) {
		value(c)
		a.VCMPPS(imm(greater), greatest, ymm(0), ahead)
		a.VMAXPS(greatest, ymm(0), greatest)
		a.VPAND(position, ahead, ahead)
		a.VPMAXUD(ahead, start, start)
		a.VPADDD(step, position, position)
	})
	lanes = a.arg("lanes")
	a.VMOVUPS(greatest, at(lanes))
	a.VMOVUPS(start, at(lanes).Offset(32))
	return lanes
}

func (a *asm) argMaxSum() {
	a.begin("argMaxSumSIMD", "func(lanes, x, y *float32, n int)")
	x, y := a.arg("x"), a.arg("y")
	a.lead(func(c cursor) {
		a.VMOVUPS(c.floats(x), ymm(0))
		a.VADDPS(c.floats(y), ymm(0), ymm(0))
	})
}

func (a *asm) bestPartner() {
	a.begin("bestPartnerSIMD", "func(lanes, residuals, floors, diagonal, similar *float32, n int, top, own, least float32)")
	residuals, floors, diagonal, similar := a.arg("residuals"), a.arg("floors"), a.arg("diagonal"), a.arg("similar")
	gap, curvature, twice, top, own, least, widest, zero := ymm(0), ymm(1), ymm(2), ymm(3), ymm(4), ymm(5), ymm(6), ymm(7)
	a.splat("top", top)
	a.splat("own", own)
	a.splat("least", least)
	a.splatConstant(math.Float32bits(float32(math.Inf(-1))), widest)
	a.zero(7)
	lanes := a.lead(func(c cursor) {
		a.VSUBPS(c.floats(residuals), top, gap)
		a.VSUBPS(c.floats(floors), gap, gap)
		a.VMAXPS(widest, gap, widest)
		a.VMAXPS(zero, gap, gap)
		a.VMULPS(gap, gap, gap)
		a.VMOVUPS(c.floats(similar), twice)
		a.VADDPS(twice, twice, twice)
		a.VADDPS(c.floats(diagonal), own, curvature)
		a.VSUBPS(twice, curvature, curvature)
		a.VMAXPS(least, curvature, curvature)
		a.VDIVPS(curvature, gap, gap)
	})
	a.VMOVUPS(widest, at(lanes).Offset(64))
}
