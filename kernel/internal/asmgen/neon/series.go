package neon

import "math"

var (
	wideAdd      = opcode{"fadd v%d.2d, v%d.2d, v%d.2d", 0x4e60d400}
	wideSubtract = opcode{"fsub v%d.2d, v%d.2d, v%d.2d", 0x4ee0d400}
	wideDistance = opcode{"fabd v%d.2d, v%d.2d, v%d.2d", 0x6ee0d400}
	wideMultiply = opcode{"fmul v%d.2d, v%d.2d, v%d.2d", 0x6e60dc00}
	wideEqual    = opcode{"fcmeq v%d.2d, v%d.2d, v%d.2d", 0x4e60e400}
	wideMax      = opcode{"fmax v%d.2d, v%d.2d, v%d.2d", 0x4e60f400}
	countMask    = opcode{"sub v%d.2d, v%d.2d, v%d.2d", 0x6ee08400} // A mask is −1.
	narrowLow    = opcode{"fcvtn v%d.2s, v%d.2d", 0x0e616800}
	narrowHigh   = opcode{"fcvtn2 v%d.4s, v%d.2d", 0x4e616800}
	invert       = opcode{"mvn v%d.16b, v%d.16b", 0x6e205800}
	atMost       = opcode{"fmin v%d.4s, v%d.4s, v%d.4s", 0x4ea0f400}
)

// combineRows keeps up to eight pairs of dst in registers while it goes down the rows.
func (a *asm) combineRows() {
	a.begin("combineSIMD", 48, "dst", "weights", "src", "stride", "rows", "n")
	const dst, weights, src, stride, rows, n gpr = 0, 1, 2, 3, 4, 5
	const values, factor = 16, 31
	own := a.registers(3)
	weight, row, left := own[0], own[1], own[2]
	a.toBytes(stride)
	for _, pairs := range []int{8, 4, 2, 1} {
		block, narrower := a.label("block"), a.label("narrower")
		a.mark(block)
		a.line("CMP $%d, %v", 8*pairs, n)
		a.line("BLT %s", narrower)
		a.line("MOVD %v, %v", weights, weight)
		a.line("MOVD %v, %v", src, row)
		a.line("MOVD %v, %v", rows, left)
		a.zeroEach(0, 2*pairs)
		a.repeat(left, 1, func() {
			a.line("FMOVS.P 4(%v), F%d", weight, factor)
			for p := range pairs {
				loaded := values + 2*(p%4)
				a.line("FLDPQ %d(%v), (F%d, F%d)", 32*p, row, loaded, loaded+1)
				a.op(fmlaLane, 2*p, loaded, factor)
				a.op(fmlaLane, 2*p+1, loaded+1, factor)
			}
			a.line("ADD %v, %v", stride, row)
		})
		for p := range pairs {
			a.storePair(2*p, dst)
		}
		a.line("ADD $%d, %v", 32*pairs, src)
		a.line("SUB $%d, %v", 8*pairs, n)
		a.line("B %s", block)
		a.mark(narrower)
	}
}

// The pairs of the float64 loops.
const wideValue, widePresent, wideSum, wideOther = 0, 2, 4, 6

// eachQuartet runs body with four values of x, and a mask of those that are not NaN.
func (a *asm) eachQuartet(x, n gpr, body func()) {
	a.repeat(n, 8, func() {
		for range 2 {
			a.loadPair(wideValue, x)
			a.both(wideEqual, widePresent, wideValue, wideValue)
			body()
		}
	})
}

// addMasked adds the values that are present to the sums in memory.
func (a *asm) addMasked(sums gpr) {
	a.peekPair(wideSum, sums)
	a.both(and, wideValue, wideValue, widePresent)
	a.both(wideAdd, wideSum, wideSum, wideValue)
	a.storePair(wideSum, sums)
}

// missing takes the maximum, which a NaN spoils.
func (a *asm) missing() {
	a.begin("missingSIMD", 20, "x", "n")
	const x, n gpr = 0, 1
	a.both(zero, 0)
	a.both(zero, 2)
	a.repeat(n, 8, func() {
		for _, greatest := range []int{0, 2} {
			a.loadPair(4+greatest, x)
			a.both(wideMax, greatest, greatest, 4+greatest)
		}
	})
	a.both(wideMax, 0, 0, 2)
	a.op(wideMax, 0, 0, 1)
	a.op(wideEqual, 0, 0, 0)
	a.op(invert, 0, 0)
	a.op(umaxv, 0, 0)
	a.line("FMOVS F0, ret+16(FP)")
}

func (a *asm) addPresent() {
	a.begin("addPresentSIMD", 32, "sums", "counts", "x", "n")
	const sums, counts, x, n gpr = 0, 1, 2, 3
	a.eachQuartet(x, n, func() {
		a.peekPair(wideOther, counts)
		a.both(countMask, wideOther, wideOther, widePresent)
		a.storePair(wideOther, counts)
		a.addMasked(sums)
	})
}

func (a *asm) addDistances() {
	a.begin("addDistancesSIMD", 32, "sums", "x", "mean", "n")
	const sums, x, mean, n gpr = 0, 1, 2, 3
	a.eachQuartet(x, n, func() {
		a.loadPair(wideOther, mean)
		a.both(wideDistance, wideValue, wideValue, wideOther)
		a.addMasked(sums)
	})
}

func (a *asm) standardize() {
	a.begin("standardizeSIMD", 40, "dst", "x", "mean", "weight", "n")
	const dst, x, mean, weight, n gpr = 0, 1, 2, 3, 4
	a.eachQuartet(x, n, func() {
		a.loadPair(wideOther, mean)
		a.both(wideSubtract, wideValue, wideValue, wideOther)
		a.loadPair(wideOther, weight)
		a.both(wideMultiply, wideValue, wideValue, wideOther)
		a.both(and, wideValue, wideValue, widePresent)
		a.op(narrowLow, wideValue, wideValue)
		a.op(narrowHigh, wideValue, wideValue+1)
		a.line("FMOVQ.P F%d, 16(%v)", wideValue, dst)
	})
}

func (a *asm) cosines() {
	a.begin("cosinesSIMD", 36, "dst", "dots", "others", "n")
	const dst, dots, others, n gpr = 0, 1, 2, 3
	const own, floor, ceiling = 16, 17, 18
	a.splat("own+32", own, "S4")
	bits := a.registers(1)[0]
	for i, limit := range []float32{-1, 1} {
		a.line("MOVD $%#x, %v", math.Float32bits(limit), bits)
		a.line("VDUP %v, V%d.S4", bits, floor+i)
	}
	a.repeat(n, 8, func() {
		a.loadPair(0, dots)
		a.loadPair(2, others)
		a.both(fmul, 0, 0, own)
		a.both(fmul, 0, 0, 2)
		a.both(fmax, 0, 0, floor)
		a.both(atMost, 0, 0, ceiling)
		a.storePair(0, dst)
	})
}
