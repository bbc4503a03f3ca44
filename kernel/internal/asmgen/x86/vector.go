package x86

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// ordered is a predicate of VCMPPS.
const ordered = 7

// A cursor is one vector's place in a loop over arrays.
type cursor struct {
	index reg.Register
	slot  int // which copy of an unrolled body this is
	width int // values in a vector
}

func (c cursor) floats(base reg.Register) operand.Mem {
	return at(base).Idx(c.index, 4).Offset(4 * c.width * c.slot)
}

func (c cursor) bytes(base reg.Register) operand.Mem {
	return at(base).Idx(c.index, 1).Offset(c.width * c.slot)
}

// eachVector runs body on n values, a vector at a time, unrolled while it can be.
func (a *asm) eachVector(unroll int, body func(cursor)) {
	left, index := a.arg("n"), a.GP64()
	a.XORQ(index, index)
	for _, copies := range []int{unroll, 1} {
		a.countDown(left, a.width()*copies, func() {
			for slot := range copies {
				body(cursor{index, slot, a.width()})
			}
			a.ADDQ(imm(a.width()*copies), index)
		})
	}
}

// fold combines every lane of vectors 0 to 3 into the first lane of vector 0.
func (a *asm) fold(combine func(...operand.Op)) {
	combine(a.vec(1), a.vec(0), a.vec(0))
	combine(a.vec(3), a.vec(2), a.vec(2))
	combine(a.vec(2), a.vec(0), a.vec(0))
	a.foldHalves(combine, 0, 1)
	a.VEXTRACTF128(imm(1), ymm(0), xmm(1))
	combine(xmm(1), xmm(0), xmm(0))
	for _, swap := range []int{0b01_00_11_10, 0b10_11_00_01} {
		a.VPSHUFD(imm(swap), xmm(0), xmm(1))
		combine(xmm(1), xmm(0), xmm(0))
	}
	result, err := a.ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	a.VMOVSS(xmm(0), result.Addr)
}

func (a *asm) dot() {
	a.begin("dotSIMD", "func(x, y *float32, n int) float32")
	x, y := a.arg("x"), a.arg("y")
	a.zeroEach(0, 4)
	a.eachVector(4, func(c cursor) {
		a.VMOVUPS(c.floats(x), ymm(4))
		a.VFMADD231PS(c.floats(y), ymm(4), ymm(c.slot))
	})
	a.fold(a.VADDPS)
}

func (a *asm) axpy() {
	a.begin("axpySIMD", "func(y, x *float32, n int, alpha float32)")
	y, x, alpha := a.arg("y"), a.arg("x"), ymm(1)
	a.splat("alpha", alpha)
	a.eachVector(4, func(c cursor) {
		a.VMULPS(c.floats(x), alpha, ymm(0))
		a.VADDPS(c.floats(y), ymm(0), ymm(0))
		a.VMOVUPS(ymm(0), c.floats(y))
	})
}

func (a *asm) scale() {
	a.begin("scaleSIMD", "func(x *float32, n int, alpha float32)")
	x, alpha := a.arg("x"), ymm(1)
	a.splat("alpha", alpha)
	a.eachVector(4, func(c cursor) {
		a.VMULPS(c.floats(x), alpha, ymm(0))
		a.VMOVUPS(ymm(0), c.floats(x))
	})
}

func (a *asm) maxAbs() {
	a.begin("maxAbsSIMD", "func(x *float32, n int) uint32")
	x, magnitude := a.arg("x"), ymm(5)
	a.splatConstant(math.MaxInt32, magnitude)
	a.zeroEach(0, 4)
	a.eachVector(4, func(c cursor) {
		a.VPAND(c.floats(x), magnitude, ymm(4))
		a.VPMAXUD(ymm(4), ymm(c.slot), ymm(c.slot))
	})
	a.fold(a.VPMAXUD)
}
