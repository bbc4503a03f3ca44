package x86

import "github.com/mmcloughlin/avo/reg"

// updateAndApply takes strips of four rows. Left of the diagonal block, each
// value adds to the product twice: by its column, and by its row.
func (a *asm) updateAndApply() {
	a.begin("updateAndApplySIMD", "func(product, a *float32, stride int, v, w, u *float32, n int)")
	const height = 4
	const rowSums, vs, ws, us, columnSums, values, spare, factors = 0, 4, 5, 6, 7, 8, 9, 10
	product, first, stride := a.arg("product"), a.arg("a"), a.byteStride("stride")
	v, w, u := a.arg("v"), a.arg("w"), a.arg("u")
	top, column, diagonal := a.GP64(), a.GP64(), a.GP64()

	// Each row has a factor from v, w and u. Those without a register are fetched at each use.
	const resident = 16 - factors
	fetch := func(n int, dst reg.Register) reg.Register {
		a.VBROADCASTSS(cursor{index: top}.floats([]reg.Register{v, w, u}[n/height]).Offset(4*(n%height)), dst)
		return dst
	}
	factor := func(n int) reg.Register {
		if n < resident {
			return ymm(factors + n)
		}
		return fetch(n, ymm(spare))
	}
	step := func(strip rows, byRow bool) {
		c := cursor{index: column}
		a.VMOVUPS(c.floats(v), ymm(vs))
		a.VMOVUPS(c.floats(w), ymm(ws))
		a.VMOVUPS(c.floats(product), ymm(columnSums))
		if byRow {
			a.VMOVUPS(c.floats(u), ymm(us))
		}
		for r := range height {
			a.VMOVUPS(strip.row(r), ymm(values))
			a.VFNMADD231PS(ymm(ws), factor(r), ymm(values))
			a.VFNMADD231PS(ymm(vs), factor(height+r), ymm(values))
			a.VMOVUPS(ymm(values), strip.row(r))
			a.VFMADD231PS(ymm(values), factor(2*height+r), ymm(columnSums))
			if byRow {
				a.VFMADD231PS(ymm(values), ymm(us), ymm(rowSums+r))
			}
		}
		a.VMOVUPS(ymm(columnSums), c.floats(product))
	}

	nextStrip := a.label("strip")
	a.XORQ(top, top)
	a.mark(nextStrip)
	strip := a.rows(first, stride, height)
	for n := range resident {
		fetch(n, ymm(factors+n))
	}
	a.zeroEach(rowSums, height)
	a.XORQ(column, column)
	a.MOVQ(top, diagonal)
	a.countDown(diagonal, 8, func() {
		step(strip, true)
		a.advance(imm(32), strip)
		a.ADDQ(imm(8), column)
	})
	step(strip, false)

	a.VHADDPS(ymm(1), ymm(0), ymm(0))
	a.VHADDPS(ymm(3), ymm(2), ymm(2))
	a.VHADDPS(ymm(2), ymm(0), ymm(0))
	a.VEXTRACTF128(imm(1), ymm(0), xmm(1))
	a.VADDPS(xmm(1), xmm(0), xmm(0))
	a.VADDPS(cursor{index: top}.floats(product), xmm(0), xmm(0))
	a.VMOVUPS(xmm(0), cursor{index: top}.floats(product))
	a.LEAQ(at(first).Idx(stride, height), first)
	a.ADDQ(imm(height), top)
	a.CMPQ(top, a.argAddress("n"))
	a.JL(nextStrip)
}

func (a *asm) decay() {
	a.begin("decaySIMD", "func(sum, terms *float32, stride int, ratios *float32, rows, n int, floor float32)")
	sum, terms, stride := a.arg("sum"), a.arg("terms"), a.byteStride("stride")
	total, term, floor := ymm(0), ymm(1), ymm(2)
	a.splat("floor", floor)
	a.eachVector(1, func(c cursor) {
		row, ratio := a.GP64(), a.arg("ratios")
		a.LEAQ(c.floats(terms), row)
		a.zero(0)
		a.repeat(a.arg("rows"), func() {
			a.VBROADCASTSS(at(ratio), term)
			a.VMULPS(at(row), term, term)
			a.VADDPS(floor, term, term)
			a.VMOVUPS(term, at(row))
			a.VADDPS(term, total, total)
			a.ADDQ(imm(4), ratio)
			a.ADDQ(stride, row)
		})
		a.VMOVUPS(total, c.floats(sum))
	})
}
