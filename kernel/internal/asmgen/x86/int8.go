package x86

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const int8Signature = "func(acc *int32, accStride int, x *int8, xStride int, w *int8, wStride, rows, outputs, n int)"

// eachWidth covers the outputs with the widest tiles that fit.
func (a *asm) eachWidth(widths []int, tile func(acc, w, wStride reg.Register, width int)) {
	acc, w, wStride, outputs := a.arg("acc"), a.arg("w"), a.arg("wStride"), a.arg("outputs")
	for _, width := range widths {
		a.countDown(outputs, width, func() {
			tile(acc, w, wStride, width)
			a.ADDQ(imm(4*width), acc)
			a.LEAQ(at(w).Idx(wStride, uint8(width)), w)
		})
	}
}

// addSums adds the total of each vector's lanes to consecutive values at dst.
// It overwrites vectors 0 to 2.
func (a *asm) addSums(dst operand.Mem, vectors []reg.Register) {
	width := len(vectors)
	// VPHADDD would be shorter, but it is microcoded.
	for pair := range 2 {
		left, right := vectors[2*pair%width], vectors[(2*pair+1)%width]
		a.VPUNPCKLDQ(right, left, ymm(pair))
		a.VPUNPCKHDQ(right, left, ymm(2))
		a.VPADDD(ymm(2), ymm(pair), ymm(pair))
	}
	a.VPUNPCKHQDQ(ymm(1), ymm(0), ymm(2))
	a.VPUNPCKLQDQ(ymm(1), ymm(0), ymm(0))
	a.VPADDD(ymm(2), ymm(0), ymm(0))
	a.VEXTRACTI128(imm(1), ymm(0), xmm(1))
	a.VPADDD(xmm(1), xmm(0), xmm(0))
	move := map[int]func(from, to operand.Op){1: a.VMOVD, 2: a.VMOVQ, 4: a.VMOVDQU}[width]
	move(dst, xmm(1))
	a.VPADDD(xmm(1), xmm(0), xmm(0))
	move(xmm(0), dst)
}

// int8Walk calls whole for each full vector of the n inputs, and then part
// with the number of inputs left over, if there are any.
func (a *asm) int8Walk(size int, whole func(), part func(left reg.Register), moving ...rows) {
	left, done := a.arg("n"), a.label("summed")
	a.countDown(left, size, func() {
		whole()
		a.advance(imm(size), moving...)
	})
	a.TESTQ(left, left)
	a.JZ(done)
	part(left)
	a.mark(done)
}

// tailMask marks the inputs that are left after the last whole step.
func (a *asm) tailMask(step int) reg.Register {
	tail, bits, left := a.K(), a.GP64(), a.arg("n")
	a.ANDQ(imm(step-1), left)
	a.MOVQ(operand.I32(-1), bits)
	a.BZHIQ(left, bits, bits)
	a.KMOVQ(bits, tail)
	return tail
}

// wideWalk calls step for each 64 inputs. The last step's loads end in zeros.
func (a *asm) wideWalk(tail reg.Register, step func(load func(from, to operand.Op)), moving ...rows) {
	a.int8Walk(64,
		func() { step(func(from, to operand.Op) { a.VMOVDQU64(from, to) }) },
		func(reg.Register) { step(func(from, to operand.Op) { a.VMOVDQU8_Z(from, tail, to) }) },
		moving...)
}

// int8StripVNNI gives VPDPBUSD w+128 as its unsigned operand, and starts each
// accumulator at -128·Σx to make up for it. Sums wrap, so the result is exact.
func (a *asm) int8StripVNNI() {
	a.begin("int8StripWide", int8Signature)
	const weights, inputs, starts, offset, accumulators = 0, 4, 8, 12, 16
	a.splatConstant(0x80808080, zmm(offset))
	tail := a.tailMask(64)
	a.byRows([]int{4, 1}, func(height int) {
		first := a.rows(a.arg("x"), a.arg("xStride"), height)
		a.zeroEach(starts, height)
		a.wideWalk(tail, func(load func(from, to operand.Op)) {
			for r := range height {
				load(first.row(r), zmm(inputs+r))
				a.VPDPBUSD(zmm(inputs+r), zmm(offset), zmm(starts+r))
			}
		}, first)
		a.zero(0)
		for r := range height {
			a.VPSUBD(zmm(starts+r), zmm(0), zmm(starts+r))
		}
		a.eachWidth([]int{4, 2, 1}, func(acc, firstW, wStride reg.Register, width int) {
			x, w := a.rows(a.arg("x"), a.arg("xStride"), height), a.rows(firstW, wStride, width)
			for i := range height * width {
				a.VMOVDQA64(zmm(starts+i/width), zmm(accumulators+i))
			}
			a.wideWalk(tail, func(load func(from, to operand.Op)) {
				for r := range height {
					load(x.row(r), zmm(inputs+r))
				}
				for o := range width {
					load(w.row(o), zmm(weights))
					a.VPXORD(zmm(offset), zmm(weights), zmm(weights))
					for r := range height {
						a.VPDPBUSD(zmm(inputs+r), zmm(weights), zmm(accumulators+r*width+o))
					}
				}
			}, x, w)
			out := a.rows(acc, a.byteStride("accStride"), height)
			for r := range height {
				a.addWideSums(out.row(r), accumulators+r*width, width)
			}
		})
	})
}

// addWideSums is addSums for count 512-bit vectors, from first on. It overwrites vectors 0 to 7.
func (a *asm) addWideSums(dst operand.Mem, first, count int) {
	for o := 0; o < count; o += 4 {
		var halves []reg.Register
		for i := range min(4, count-o) {
			a.VEXTRACTI64X4(imm(1), zmm(first+o+i), ymm(4+i))
			a.VPADDD(ymm(first+o+i), ymm(4+i), ymm(4+i))
			halves = append(halves, ymm(4+i))
		}
		a.addSums(dst.Offset(4*o), halves)
	}
}
