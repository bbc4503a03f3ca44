package neon

func (a *asm) moments() {
	a.begin("momentsSIMD", 40, "lanes", "x", "centre", "y", "n")
	const lanes, x, centre, y, n gpr = 0, 1, 2, 3, 4
	const sumX, sumY, sumXX, sumYY, sumXY, left, right, middle = 0, 2, 4, 6, 8, 10, 12, 14
	a.zeroEach(sumX, sumXY+2)
	a.withAndWithout(centre, func(centred bool) {
		a.repeat(n, 8, func() {
			a.loadPair(left, x)
			a.loadPair(right, y)
			if centred {
				a.loadPair(middle, centre)
				a.both(fsub, left, left, middle)
				a.both(fadd, sumY, sumY, left)
				a.both(fmla, sumYY, left, middle)
				a.both(fabs, left, left)
			} else {
				a.both(fadd, sumY, sumY, right)
				a.both(fmla, sumYY, right, right)
			}
			a.both(fadd, sumX, sumX, left)
			a.both(fmla, sumXX, left, left)
			a.both(fmla, sumXY, left, right)
		})
		for sum := sumX; sum <= sumXY; sum += 2 {
			a.op(fadd, sum, sum, sum+1)
			a.line("FMOVQ.P F%d, 16(%v)", sum, lanes)
		}
	})
}

func (a *asm) raise() {
	a.begin("raiseSIMD", 36, "greatest", "winners", "values", "n")
	const greatest, winners, values, n gpr = 0, 1, 2, 3
	const value, best, winner, higher, row = 0, 2, 4, 6, 16
	a.splat("row+32", row, "S4")
	a.repeat(n, 8, func() {
		a.loadPair(value, values)
		a.peekPair(best, greatest)
		a.peekPair(winner, winners)
		a.both(opcode{"cmgt v%d.4s, v%d.4s, v%d.4s", 0x4ea03400}, higher, value, best)
		a.both(opcode{"smax v%d.4s, v%d.4s, v%d.4s", 0x4ea06400}, best, best, value)
		a.both(opcode{"bit v%d.16b, v%d.16b, v%d.16b", 0x6ea01c00}, winner, row, higher)
		a.storePair(best, greatest)
		a.storePair(winner, winners)
	})
}
