package neon

// Every loop here takes eight values a step, as a pair of vectors.

// both applies the instruction to each half of its operands. Registers below
// firstConstant begin a pair, and the others serve both halves.
func (a *asm) both(o opcode, registers ...int) { a.across(2, firstConstant, o, registers) }

// across emits the instruction count times, stepping the registers below firstShared.
func (a *asm) across(count, firstShared int, o opcode, registers []int) {
	for range count {
		a.op(o, registers...)
		for i, register := range registers {
			if register < firstShared {
				registers[i]++
			}
		}
	}
}

const firstConstant = 16

// splat fills the lanes of vector n with a four-byte argument.
func (a *asm) splat(argument string, n int, lanes string) {
	bits := a.registers(1)[0]
	a.line("MOVW %s(FP), %v", argument, bits)
	a.line("VDUP %v, V%d.%s", bits, n, lanes)
}

func (a *asm) dot() {
	a.begin("dotSIMD", 28, "x", "y", "n")
	const x, y, n gpr = 0, 1, 2
	a.both(zero, 0)
	a.repeat(n, 8, func() {
		a.loadPair(2, x)
		a.loadPair(4, y)
		a.both(fmla, 0, 2, 4)
	})
	a.op(fadd, 0, 0, 1)
	a.op(faddp, 0, 0, 0)
	a.op(faddp, 0, 0, 0)
	a.line("FMOVS F0, ret+24(FP)")
}

func (a *asm) axpy() {
	a.begin("axpySIMD", 28, "y", "x", "n")
	const y, x, n gpr = 0, 1, 2
	const alpha = 16
	a.splat("alpha+24", alpha, "S4")
	a.repeat(n, 8, func() {
		a.loadPair(0, x)
		a.peekPair(2, y)
		a.both(fmul, 0, 0, alpha)
		a.both(fadd, 0, 0, 2)
		a.storePair(0, y)
	})
}

func (a *asm) scale() {
	a.begin("scaleSIMD", 20, "x", "n")
	const x, n gpr = 0, 1
	const alpha = 16
	a.splat("alpha+16", alpha, "S4")
	a.repeat(n, 8, func() {
		a.peekPair(0, x)
		a.both(fmul, 0, 0, alpha)
		a.storePair(0, x)
	})
}

func (a *asm) maxAbs() {
	a.begin("maxAbsSIMD", 20, "x", "n")
	const x, n gpr = 0, 1
	a.both(zero, 0)
	a.repeat(n, 8, func() {
		a.loadPair(2, x)
		a.both(fabs, 2, 2)
		a.both(umax, 0, 0, 2)
	})
	a.op(umax, 0, 0, 1)
	a.op(umaxv, 0, 0)
	a.line("FMOVS F0, ret+16(FP)")
}
