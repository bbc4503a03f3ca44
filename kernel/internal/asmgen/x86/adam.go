package x86

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Vector registers of the optimiser. Each of the first three names four.
const (
	adamGradient, adamSecond, adamRoot = 0, 4, 8

	adamLargest = 11 + iota
	adamSpare
	adamConstant
	adamOther
)

// The fields of kernel.adamConstants.
const (
	adamRate = iota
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
	w, moments, levels, terms, end, index, constants reg.Register
	three, upper, magnitude, highest, lowest, order  operand.Mem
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
	l.constants = a.arg("constants")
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
			l.update(vectors)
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
	idle := l.constant(adamIdle, adamConstant)
	for slot := range vectors {
		l.VMOVAPS(idle, ymm(slot))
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

// constant fills a register with a field of kernel.adamConstants. There are too few to keep them all.
func (l adamLoop) constant(field, register int) reg.Register {
	l.VBROADCASTSS(at(l.constants).Offset(4*field), ymm(register))
	return ymm(register)
}

// update leaves the new weights' levels, as int32, in place of their gradient. Each vector's
// work is one long chain, so the vectors take each stage together to keep the pipelines full.
func (l adamLoop) update(vectors int) {
	var g, second, root reg.Register
	var c cursor
	stage := func(emit func()) {
		for slot := range vectors {
			g, second, root, c = ymm(adamGradient+slot), ymm(adamSecond+slot), ymm(adamRoot+slot), cursor{l.index, slot, 8}
			emit()
		}
	}
	spare := ymm(adamSpare)
	floor := l.constant(adamFloor, adamConstant)
	stage(func() { l.VMOVAPS(floor, second); l.VFMADD231PS(g, g, second) })
	beta1, beta2 := l.constant(adamBeta1, adamConstant), l.constant(adamBeta2, adamOther)
	stage(func() {
		l.VMOVDQU(c.floats(l.moments), root)
		l.VPSLLD(imm(16), root, spare)
		l.VPAND(l.upper, root, root)
		l.VFMADD231PS(root, beta1, g)
		l.VFMADD231PS(spare, beta2, second)
	})

	seed, dither := l.constant(adamRootSeed, adamConstant), l.constant(adamDither, adamOther)
	stage(func() { l.VPSRLD(imm(1), second, root); l.VPSUBD(root, seed, root) })
	stage(func() {
		l.VPADDD(dither, second, spare)
		l.VMULPS(root, second, second)
		l.VPSRLD(imm(16), spare, spare)
		l.VPADDD(dither, g, ymm(adamConstant))
		l.VMULPS(root, g, g)
		l.VPBLENDW(imm(0b01010101), spare, ymm(adamConstant), spare)
		l.VMOVDQU(spare, c.floats(l.moments))
	})
	stage(func() { l.VFNMADD213PS(l.three, root, second) })
	stage(func() { l.VMULPS(second, g, second) })

	rate, scale := l.constant(adamRate, adamConstant), l.constant(adamInverseScale, adamOther)
	stage(func() { l.VFNMADD213PS(c.floats(l.w), rate, second) })
	stage(func() {
		l.VMOVUPS(second, c.floats(l.w))
		l.VMULPS(scale, second, g)
		l.VPAND(l.magnitude, second, second)
		l.VPMAXUD(second, ymm(adamLargest), ymm(adamLargest))
	})
	// Overflow converts to the least int32, so only the top needs a limit.
	stage(func() { l.VMINPS(l.highest, g, g) })
	stage(func() { l.VCVTPS2DQ(g, g) })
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
