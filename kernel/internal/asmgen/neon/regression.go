package neon

import "math"

func (a *asm) multiply() {
	a.begin("multiplySIMD", 32, "dst", "x", "y", "n")
	const dst, x, y, n gpr = 0, 1, 2, 3
	a.repeat(n, 8, func() {
		a.loadPair(0, x)
		a.loadPair(2, y)
		a.both(fmul, 0, 0, 2)
		a.storePair(0, dst)
	})
}

func (a *asm) zeroMissing() {
	a.begin("zeroMissingSIMD", 16, "x", "n")
	const x, n gpr = 0, 1
	a.repeat(n, 8, func() {
		a.peekPair(0, x)
		a.both(opcode{"fcmeq v%d.4s, v%d.4s, v%d.4s", 0x4e20e400}, 2, 0, 0)
		a.both(and, 0, 0, 2)
		a.storePair(0, x)
	})
}

func (a *asm) inverseHypot() {
	a.begin("inverseHypotSIMD", 28, "dst", "x", "n")
	const dst, x, n gpr = 0, 1, 2
	const floor, one = 16, 17
	a.splat("floor+24", floor, "S4")
	a.splatWord(uint64(math.Float32bits(1))*eachWord, one)
	a.repeat(n, 8, func() {
		a.loadPair(0, x)
		a.both(fmul, 0, 0, 0)
		a.both(fadd, 0, 0, floor)
		a.both(opcode{"fsqrt v%d.4s, v%d.4s", 0x6ea1f800}, 0, 0)
		a.both(fdiv, 0, one, 0)
		a.storePair(0, dst)
	})
}

func (a *asm) gramTile() {
	a.begin("gramTileSIMD", 40, "tile", "x", "y", "stride", "n")
	const tile, x, y, stride, n gpr = 0, 1, 2, 3, 4
	const side, sums, values = 3, 0, 16
	rows := a.registers(2 * side)
	a.toBytes(stride)
	a.spread(rows[:side], x, stride)
	a.spread(rows[side:], y, stride)
	a.zeroEach(sums, side*side)
	a.repeat(n, 8, func() {
		for i, row := range rows {
			a.loadPair(values+2*i, row)
		}
		for half := range 2 {
			for i := range side * side {
				a.op(fmla, sums+i, values+2*(i/side)+half, values+2*(side+i%side)+half)
			}
		}
	})
	for i := range side {
		first := sums + side*i
		a.op(faddp, first, first, first+1)
		a.op(faddp, first+2, first+2, first+2)
		a.op(faddp, first, first, first+2)
		a.line("FMOVQ F%d, %d(%v)", first, 16*i, tile)
	}
}
