package neon

import "math"

// splatWord fills both halves of vector n with the word.
func (a *asm) splatWord(word uint64, n int) {
	a.line("MOVD $%#x, R26", word)
	a.line("VDUP R26, V%d.D2", n)
}

const eachWord = 1<<32 | 1

var minusInfinities = uint64(math.Float32bits(float32(math.Inf(-1)))) * eachWord

// lead keeps each lane's greatest value of pair 0, and where it was first seen,
// and stores them at lanes. It uses pairs 2, 12 and 14, and vectors 30 and 31.
func (a *asm) lead(lanes, n gpr, value func()) {
	greater := opcode{"fcmgt v%d.4s, v%d.4s, v%d.4s", 0x6ea0e400}
	const ahead, greatest, start, position, step = 2, 12, 14, 30, 31
	a.splatWord(minusInfinities, greatest)
	a.splatWord(minusInfinities, greatest+1)
	a.splatWord(8*eachWord, step)
	a.both(zero, start)
	a.op(zero, position)
	a.repeat(n, 8, func() {
		value()
		a.both(greater, ahead, 0, greatest)
		a.both(fmax, greatest, greatest, 0)
		a.both(and, ahead, ahead, position)
		a.both(umax, start, start, ahead)
		a.op(add, position, position, step)
	})
	a.storePair(greatest, lanes)
	a.storePair(start, lanes)
}

func (a *asm) argMaxSum() {
	a.begin("argMaxSumSIMD", 32, "lanes", "x", "y", "n")
	const lanes, x, y, n gpr = 0, 1, 2, 3
	a.lead(lanes, n, func() {
		a.loadPair(0, x)
		a.loadPair(4, y)
		a.both(fadd, 0, 0, 4)
	})
}

func (a *asm) bestPartner() {
	a.begin("bestPartnerSIMD", 60, "lanes", "residuals", "floors", "diagonal", "similar", "n")
	const lanes, residuals, floors, diagonal, similar, n gpr = 0, 1, 2, 3, 4, 5
	const gap, floor, curvature, twice, widest = 0, 4, 6, 8, 10
	const top, own, least, nothing = 16, 17, 18, 19
	a.splat("top+48", top, "S4")
	a.splat("own+52", own, "S4")
	a.splat("least+56", least, "S4")
	a.op(zero, nothing)
	a.splatWord(minusInfinities, widest)
	a.splatWord(minusInfinities, widest+1)
	a.lead(lanes, n, func() {
		a.loadPair(gap, residuals)
		a.loadPair(floor, floors)
		a.loadPair(curvature, diagonal)
		a.loadPair(twice, similar)
		a.both(fsub, gap, top, gap)
		a.both(fsub, gap, gap, floor)
		a.both(fmax, widest, widest, gap)
		a.both(fmax, gap, gap, nothing)
		a.both(fmul, gap, gap, gap)
		a.both(fadd, twice, twice, twice)
		a.both(fadd, curvature, curvature, own)
		a.both(fsub, curvature, curvature, twice)
		a.both(fmax, curvature, curvature, least)
		a.both(fdiv, gap, gap, curvature)
	})
	a.storePair(widest, lanes)
}
