package x86

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Vector registers of the optimiser. The gradients come first, and those from
// adamRate on are in the order of kernel.adamConstants.
const (
	adamSecond = 4 + iota
	adamRoot
	adamWeight
	adamLargest
	adamRate
	adamBeta1
	adamBeta2
	adamFloor
	adamDither
	adamInverseScale
	adamIdle
	adamRootSeed
)

// The size of a kernel.Term, and where its factor lies.
const termSize, termFactor = 32, 24

// adamLoop holds the addresses that the optimiser works on.
type adamLoop struct {
	*asm
	w, moments, levels, terms, end, index           reg.Register
	three, upper, magnitude, highest, lowest, order operand.Mem
}

// adam takes four vectors a step, and then two.
func (a *asm) adam() {
	l := adamLoop{
		asm:       a,
		three:     a.lanes("adamThree", math.Float32bits(3)),
		upper:     a.lanes("adamUpper", 0xffff0000),
		magnitude: a.lanes("adamMagnitude", math.MaxInt32),
		highest:   a.lanes("adamHighest", math.Float32bits(127)),
		lowest:    a.lanes("adamLowest", 0x81818181),
		order:     a.lanes("adamOrder", 0, 4, 1, 5, 2, 6, 3, 7),
	}
	a.begin("adamSIMD", "func(w *float32, moments *uint32, levels *int8, terms *byte, count, from, to, ahead int, constants *byte) uint32")
	constants := a.arg("constants")
	for n := adamRate; n <= adamRootSeed; n++ {
		a.VBROADCASTSS(at(constants).Offset(4*(n-adamRate)), ymm(n))
	}
	a.zero(adamLargest)
	l.w, l.moments, l.levels, l.terms = a.arg("w"), a.arg("moments"), a.arg("levels"), a.arg("terms")
	l.end, l.index = a.arg("count"), a.arg("from")
	a.IMUL3Q(imm(termSize), l.end, l.end)
	a.ADDQ(l.terms, l.end)
	left, ahead := a.arg("to"), a.arg("ahead")
	a.SUBQ(l.index, left)
	a.ADDQ(l.index, ahead)
	for _, vectors := range []int{4, 2} {
		a.countDown(left, 8*vectors, func() {
			for slot := 0; slot < vectors; slot += 2 {
				for _, array := range []reg.Register{l.w, l.moments} {
					a.PREFETCHT0(cursor{ahead, slot, 8}.floats(array))
				}
			}
			a.PREFETCHT0(cursor{ahead, 0, 8}.bytes(l.levels))
			l.sumTerms(vectors)
			for slot := range vectors {
				l.update(cursor{l.index, slot, 8})
			}
			l.storeLevels(vectors)
			a.ADDQ(imm(8*vectors), l.index)
			a.ADDQ(imm(8*vectors), ahead)
		})
	}
	for n := range 4 {
		a.VMOVAPS(ymm(adamLargest), ymm(n))
	}
	a.fold(a.VPMAXUD)
}

// lanes lays out a constant vector, repeating the values to fill it.
func (a *asm) lanes(name string, values ...uint32) operand.Mem {
	return a.table(name, 8, func(i int) operand.Constant { return operand.U32(values[i%len(values)]) })
}

func (l adamLoop) sumTerms(vectors int) {
	for slot := range vectors {
		l.VMOVAPS(ymm(adamIdle), ymm(slot))
	}
	term, values, factor := l.GP64(), l.GP64(), ymm(adamRoot)
	loop, done := l.label("term"), l.label("summed")
	l.MOVQ(l.terms, term)
	l.CMPQ(term, l.end)
	l.JEQ(done)
	l.mark(loop)
	l.MOVQ(at(term), values)
	l.VBROADCASTSS(at(term).Offset(termFactor), factor)
	for slot := range vectors {
		l.VFMADD231PS(cursor{l.index, slot, 8}.floats(values), factor, ymm(slot))
	}
	l.ADDQ(imm(termSize), term)
	l.CMPQ(term, l.end)
	l.JNE(loop)
	l.mark(done)
}

// update leaves the new weights' levels, as int32, in place of their gradient.
func (l adamLoop) update(c cursor) {
	g, second, root, weight := ymm(c.slot), ymm(adamSecond), ymm(adamRoot), ymm(adamWeight)
	l.VMOVAPS(ymm(adamFloor), second)
	l.VFMADD231PS(g, g, second)
	l.VMOVDQU(c.floats(l.moments), root)
	l.VPSLLD(imm(16), root, weight)
	l.VPAND(l.upper, root, root)
	l.VFMADD231PS(weight, ymm(adamBeta2), second)
	l.VFMADD231PS(root, ymm(adamBeta1), g)

	l.VPADDD(ymm(adamDither), second, weight)
	l.VPSRLD(imm(16), weight, weight)
	l.VPADDD(ymm(adamDither), g, root)
	l.VPBLENDW(imm(0b01010101), weight, root, root)
	l.VMOVUPS(c.floats(l.w), weight)
	l.VMOVDQU(root, c.floats(l.moments))

	l.VPSRLD(imm(1), second, root)
	l.VPSUBD(root, ymm(adamRootSeed), root)
	l.VMULPS(root, second, second)
	l.VFNMADD213PS(l.three, root, second)
	l.VMULPS(root, g, g)
	l.VMULPS(second, g, g)
	l.VFNMADD231PS(ymm(adamRate), g, weight)
	l.VMOVUPS(weight, c.floats(l.w))

	l.VMULPS(ymm(adamInverseScale), weight, g)
	// Overflow converts to the least int32, so only the top needs a limit.
	l.VMINPS(l.highest, g, g)
	l.VCVTPS2DQ(g, g)
	l.VPAND(l.magnitude, weight, weight)
	l.VPMAXUD(weight, ymm(adamLargest), ymm(adamLargest))
}

func (l adamLoop) storeLevels(vectors int) {
	for slot := 0; slot < vectors; slot += 2 {
		l.VPACKSSDW(ymm(slot+1), ymm(slot), ymm(slot))
	}
	l.VPACKSSWB(ymm(vectors-2), ymm(0), ymm(0))
	// Packing works within halves, and leaves the groups of four out of order.
	l.VMOVDQU(l.order, ymm(1))
	l.VPERMD(ymm(0), ymm(1), ymm(0))
	l.VPMAXSB(l.lowest, ymm(0), ymm(0))
	l.VMOVDQU(map[int]reg.Register{4: ymm(0), 2: xmm(0)}[vectors], cursor{l.index, 0, 8}.bytes(l.levels))
}
