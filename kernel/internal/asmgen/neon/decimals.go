package neon

import "math"

const eachByte = 0x0101010101010101

// find makes a mask by weighing each byte that matches by its bit, and adding up each eight.
func (a *asm) find() {
	a.begin("findSIMD", 40, "places", "text", "n", "mark")
	const places, text, n, mark, start, found, mask, next, place, less gpr = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	a.line("MOVD ZR, %v", start)
	a.line("MOVD ZR, %v", found)
	const marks, weights = 16, 17
	a.line("VDUP %v, V%d.B16", mark, marks)
	a.splatWord(0x8040201008040201, weights)
	a.repeat(n, 64, func() {
		a.loadPair(0, text)
		a.loadPair(2, text)
		for n := range 4 {
			a.lanes("VCMEQ", "B16", n, n, marks)
			a.op(and, n, n, weights)
		}
		for _, step := range [][2]int{{0, 1}, {2, 3}, {0, 2}, {0, 0}} {
			a.lanes("VADDP", "B16", step[0], step[0], step[1])
		}
		a.line("FMOVD F0, %v", mask)
		a.line("VCNT V0.B8, V0.B8")
		a.line("VUADDLV V0.B8, V0")
		a.line("FMOVD F0, %v", place)
		a.line("ADD %v<<1, %v, %v", found, places, next)
		a.line("ADD %v, %v", place, found)
		more := a.label("more")
		a.mark(more)
		for i := range 8 {
			a.line("RBIT %v, %v", mask, place)
			a.line("SUB $1, %v, %v", mask, less)
			a.line("CLZ %v, %[1]v", place)
			a.line("AND %v, %v", less, mask)
			a.line("ADD %v, %v", start, place)
			a.line("MOVH %v, %d(%v)", place, 2*i, next)
		}
		a.line("ADD $16, %v", next)
		a.line("CBNZ %v, %s", mask, more)
		a.line("ADD $64, %v", start)
	})
	a.line("MOVD %v, ret+32(FP)", found)
}

// lanes emits an instruction that Go's assembler has, with the destination first.
func (a *asm) lanes(name, shape string, dst, x, y int) {
	a.line("%[1]s V%[5]d.%[2]s, V%[4]d.%[2]s, V%[3]d.%[2]s", name, shape, dst, x, y)
}

// The vectors that decimals hands from stage to stage, and the one for the length.
const wholeDigits, fractionDigits, negatives, totalLength = 0, 1, 2, 7

// decimals takes two numbers at a time. Each pair's chain of instructions is
// longer than the A72 can look ahead, so its stages lag the next pairs'.
func (a *asm) decimals() {
	a.begin("decimalsSIMD", 48, "dst", "text", "points", "n", "ends")
	const dst, text, points, n, ends gpr = 0, 1, 2, 3, 4
	cut := a.digitCutter(text, points, ends)
	pair, merge, divide := a.digitMerger(dst)
	cut()
	pair()
	a.line("SUB $2, %v", n)
	a.repeat(n, 2, func() {
		merge()
		cut()
		divide()
		pair()
	})
	merge()
	divide()
	a.line("VUADDLV V%d.H8, V0", totalLength)
	a.line("FMOVD F0, ret+40(FP)")
}

// digitCutter sets vectors 7 to 12. What it returns gives each number a 64-bit lane of
// two vectors: one for the digits after its point, and one for those before, nearest first.
func (a *asm) digitCutter(text, points, endMarks gpr) (cut func()) {
	const ended, length, digit, carried = 3, 4, 5, 6
	const zeros, tens, minus, ends, one = 8, 9, 10, 11, 12
	point := a.registers(1)[0]
	higher := opcode{"cmhi v%d.16b, v%d.16b, v%d.16b", 0x6e203400}
	a.splatWord('0'*eachByte, zeros)
	a.splatWord(10*eachByte, tens)
	a.splatWord('-'*eachByte, minus)
	a.splatWord(1, one)
	a.line("VDUP %v, V%d.D2", endMarks, ends)
	a.op(zero, totalLength)
	// leadingDigits keeps those of each lane, and sets a 1 in stop if the mark follows them.
	leadingDigits := func(lanes, mark, stop, lengthSoFar int) {
		a.lanes("VCMEQ", "B16", stop, lanes, mark)
		a.lanes("VSUB", "B16", lanes, lanes, zeros)
		a.op(higher, digit, tens, lanes)
		a.lanes("VADD", "D2", carried, digit, one) // The carry stops at the first byte that is no digit.
		a.op(and, stop, stop, carried)
		a.op(bic, stop, stop, digit)
		a.op(bic, digit, digit, carried)
		a.op(and, lanes, lanes, digit)
		a.lanes("VSUB", "B16", length, lengthSoFar, digit)
		a.lanes("VADD", "B16", length, length, stop)
	}
	return func() {
		for i := range 2 {
			a.line("MOVHU.P 2(%v), %v", points, point)
			a.line("ADD %v, %v", text, point)
			a.line("FMOVQ (%v), F%d", point, 2+i)
		}
		a.op(zip1, wholeDigits, 2, 3)
		a.op(zip2, fractionDigits, 2, 3)
		a.line("VREV64 V%d.B16, V%[1]d.B16", wholeDigits)
		a.line("VUSHR $8, V%d.D2, V%[1]d.D2", wholeDigits)
		leadingDigits(wholeDigits, minus, negatives, one) // one for the point
		leadingDigits(fractionDigits, ends, ended, length)
		a.lanes("VCMTST", "D2", ended, ended, ended)
		a.op(and, length, length, ended)
		a.op(opcode{"uadalp v%d.8h, v%d.16b", 0x6e206800}, totalLength, length)
	}
}

// digitMerger sets vectors 16 to 24. What it returns joins the digits in pairs,
// merges those into whole numbers, and divides and stores them.
func (a *asm) digitMerger(dst gpr) (pair, merge, divide func()) {
	const eachPair = 0x0001000100010001
	const whole, fraction, merged, signs = 13, 14, 15, 25
	const tensUp, tensDown, hundredsUp, hundredsDown, myriadsUp, myriadsDown, wholeUnit, unit, inverse = 16, 17, 18, 19, 20, 21, 22, 23, 24
	for i, word := range []uint64{
		(10<<8 | 1) * eachPair, (1<<8 | 10) * eachPair, (100<<8 | 1) * eachPair, (1<<8 | 100) * eachPair,
		(10000<<16 | 1) * eachWord, (1<<16 | 10000) * eachWord, 1e8 * eachWord, math.Float64bits(1e8), math.Float64bits(1e-8),
	} {
		a.splatWord(word, tensUp+i)
	}
	pair = func() {
		multiply := opcode{"mul v%d.16b, v%d.16b, v%d.16b", 0x4e209c00}
		a.op(multiply, wholeDigits, wholeDigits, tensUp)
		a.op(multiply, fractionDigits, fractionDigits, tensDown)
		a.lanes("VADDP", "B16", merged, wholeDigits, fractionDigits)
	}
	merge = func() {
		a.lanes("VCMTST", "D2", signs, negatives, negatives)
		a.line("VSHL $63, V%d.D2, V%[1]d.D2", signs)
		a.op(opcode{"umull v%d.8h, v%d.8b, v%d.8b", 0x2e20c000}, whole, merged, hundredsUp)
		a.op(opcode{"umull2 v%d.8h, v%d.16b, v%d.16b", 0x6e20c000}, fraction, merged, hundredsDown)
		a.lanes("VADDP", "H8", merged, whole, fraction)
		a.op(opcode{"umull v%d.4s, v%d.4h, v%d.4h", 0x2e60c000}, whole, merged, myriadsUp)
		a.op(opcode{"umull2 v%d.4s, v%d.8h, v%d.8h", 0x6e60c000}, fraction, merged, myriadsDown)
		a.op(addp, merged, whole, fraction)
		a.op(opcode{"umull v%d.2d, v%d.2s, v%d.2s", 0x2ea0c000}, whole, merged, wholeUnit)
		a.op(opcode{"uaddw2 v%d.2d, v%d.2d, v%d.4s", 0x6ea01000}, merged, whole, merged)
	}
	divide = func() {
		a.op(opcode{"scvtf v%d.2d, v%d.2d", 0x4e61d800}, merged, merged)
		// Division is slow. A product mended by its exact remainder rounds the same
		// way, since no quotient by 10⁸ lies within 5⁻⁸/2 of a step from a tie.
		a.op(opcode{"fmul v%d.2d, v%d.2d, v%d.2d", 0x6e60dc00}, whole, merged, inverse)
		a.lanes("VFMLS", "D2", merged, whole, unit)
		a.lanes("VFMLA", "D2", whole, merged, inverse)
		a.lanes("VORR", "B16", whole, whole, signs)
		a.line("FMOVQ.P F%d, 16(%v)", whole, dst)
	}
	return pair, merge, divide
}
