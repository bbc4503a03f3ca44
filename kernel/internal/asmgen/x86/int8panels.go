package x86

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A panel gives each of up to 64 outputs a lane, with four inputs in it, so that no sum crosses
// a vector and no load a cache line. Its depth is filled up to a multiple of 64.
// As in int8StripVNNI, the weights are raised by 128, and each sum is 128·Σx too large.
const panelVectors, panelRows = 4, 6

// eachPanel covers the outputs with the widest panels that fit, and steps panel from one to the next.
func (a *asm) eachPanel(body func(panel reg.Register, vectors int)) {
	panel, outputs := a.arg("panels"), a.arg("outputs")
	for vectors := panelVectors; vectors > 0; vectors-- {
		a.countDown(outputs, 16*vectors, func() {
			body(panel, vectors)
			size := a.arg("n")
			a.ADDQ(imm(63), size)
			a.ANDQ(operand.I8(-64), size)
			a.IMUL3Q(imm(16*vectors), size, size)
			a.ADDQ(size, panel)
		})
	}
}

func (a *asm) packPanelsVNNI() {
	a.begin("packPanelsWide", "func(panels, w *int8, wStride, outputs, n int)")
	w, stride, tail, offset := a.arg("w"), a.arg("wStride"), a.tailMask(64), a.GP32()
	a.MOVL(operand.U32(0x80808080), offset)
	a.eachPanel(func(panel reg.Register, vectors int) {
		column, left := a.GP64(), a.GP64()
		a.MOVQ(panel, column)
		a.MOVQ(imm32(vectors), left)
		a.repeat(left, func() {
			first, dst := a.rows(w, nil, 1), a.GP64()
			a.MOVQ(column, dst)
			a.wideWalk(tail, func(load func(from, to operand.Op)) {
				row := a.rows(first.pointers[0], nil, 1)
				for o := range 16 {
					load(row.row(0), zmm(o))
					a.advance(stride, row)
				}
				a.transposeWords()
				a.VPBROADCASTD(offset, zmm(16))
				for i := range 16 {
					a.VPXORD(zmm(16), zmm(i), zmm(i))
					a.VMOVDQU64(zmm(i), at(dst).Offset(64*vectors*i))
				}
				a.ADDQ(imm32(16*64*vectors), dst)
			}, first)
			a.LEAQ(at(w).Idx(stride, 8), w)
			a.LEAQ(at(w).Idx(stride, 8), w)
			a.ADDQ(imm(64), column)
		})
	})
}

// transposeWords transposes the 32-bit words of vectors 0 to 15, by way of the others.
func (a *asm) transposeWords() {
	// A stage mixes each vector with the one that lies apart from it.
	stage := func(from, to, apart int, low, high func(...operand.Op), place func(i int) int) {
		for i := range 16 {
			if i&apart == 0 {
				low(zmm(from+i+apart), zmm(from+i), zmm(to+place(i)))
				high(zmm(from+i+apart), zmm(from+i), zmm(to+place(i+apart)))
			}
		}
	}
	lanes := func(choice int) func(...operand.Op) {
		return func(ops ...operand.Op) { a.VSHUFI32X4(append([]operand.Op{imm(choice)}, ops...)...) }
	}
	inPlace := func(i int) int { return i }
	swapLowBits := func(i int) int { return i&^3 | i&1<<1 | i&2>>1 }
	stage(0, 16, 1, a.VPUNPCKLDQ, a.VPUNPCKHDQ, inPlace)
	stage(16, 0, 2, a.VPUNPCKLQDQ, a.VPUNPCKHQDQ, swapLowBits)
	stage(0, 16, 4, lanes(0x88), lanes(0xdd), inPlace)
	stage(16, 0, 8, lanes(0x88), lanes(0xdd), inPlace)
}

// panelTile holds what the loops of int8PanelsVNNI share.
type panelTile struct {
	*asm
	x, stride reg.Register // the tile's first row
	excess    operand.Mem  // a word for each row
}

// int8PanelsVNNI covers the rows with the tallest tiles that fit.
func (a *asm) int8PanelsVNNI() {
	a.begin("int8PanelsWide", "func(acc *int32, accStride int, x *int8, xStride int, panels *int8, rows, outputs, n int)")
	t := panelTile{a, a.arg("x"), a.arg("xStride"), a.AllocLocal(4 * panelRows)}
	acc, left, tail, lastWord := a.arg("acc"), a.arg("rows"), a.tailMask(64), a.tailMask(4)
	for _, height := range []int{panelRows, 4, 2, 1} {
		a.countDown(left, height, func() {
			t.findExcess(height, tail)
			column := a.GP64()
			a.MOVQ(acc, column)
			a.eachPanel(func(panel reg.Register, vectors int) {
				t.multiply(panel, height, vectors, lastWord)
				t.addTo(column, height, vectors)
				a.ADDQ(imm32(64*vectors), column)
			})
			accStride := a.byteStride("accStride")
			for range height {
				a.ADDQ(accStride, acc)
				a.ADDQ(t.stride, t.x)
			}
		})
	}
}

func (t panelTile) findExcess(height int, tail reg.Register) {
	const offset, spare = 30, 31
	t.splatConstant(0x80808080, zmm(offset))
	t.zeroEach(0, height)
	x := t.rows(t.x, t.stride, height)
	t.wideWalk(tail, func(load func(from, to operand.Op)) {
		for r := range height {
			load(x.row(r), zmm(spare))
			t.VPDPBUSD(zmm(spare), zmm(offset), zmm(r))
		}
	}, x)
	for r := range height {
		for _, swap := range []int{0x4e, 0xb1} { // halves, and then neighbours
			t.VSHUFI32X4(imm(swap), zmm(r), zmm(r), zmm(spare))
			t.VPADDD(zmm(spare), zmm(r), zmm(r))
			t.VPSHUFD(imm(swap), zmm(r), zmm(spare))
			t.VPADDD(zmm(spare), zmm(r), zmm(r))
		}
		t.VMOVD(xmm(r), t.excess.Offset(4*r))
	}
}

// multiply leaves the sums in the first vectors, row after row.
func (t panelTile) multiply(panel reg.Register, height, vectors int, lastWord reg.Register) {
	const weights, inputs = 24, 28
	t.zeroEach(0, height*vectors)
	x, w := t.rows(t.x, t.stride, height), t.GP64()
	t.MOVQ(panel, w)
	step := func(broadcast func(word operand.Mem)) {
		for v := range vectors {
			t.VMOVDQU64(at(w).Offset(64*v), zmm(weights+v))
			if height == 1 { // One row only waits for its weights.
				t.PREFETCHT0(at(w).Offset(64*v + 2048))
			}
		}
		for r := range height {
			broadcast(x.row(r))
			for v := range vectors {
				t.VPDPBUSD(zmm(inputs), zmm(weights+v), zmm(r*vectors+v))
			}
		}
		t.ADDQ(imm32(64*vectors), w)
	}
	t.int8Walk(4, func() {
		step(func(word operand.Mem) { t.VPBROADCASTD(word, zmm(inputs)) })
	}, func(reg.Register) {
		step(func(word operand.Mem) {
			t.VMOVDQU8_Z(word, lastWord, xmm(inputs))
			t.VPBROADCASTD(xmm(inputs), zmm(inputs))
		})
	}, x)
}

func (t panelTile) addTo(acc reg.Register, height, vectors int) {
	const excess = 31
	out := t.rows(acc, t.byteStride("accStride"), height)
	for r := range height {
		t.VPBROADCASTD(t.excess.Offset(4*r), zmm(excess))
		for v := range vectors {
			sum, dst := zmm(r*vectors+v), out.row(r).Offset(64*v)
			t.VPSUBD(zmm(excess), sum, sum)
			t.VPADDD(dst, sum, sum)
			t.VMOVDQU64(sum, dst)
		}
	}
}
