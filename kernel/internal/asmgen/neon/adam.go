package neon

var (
	halveBits   = opcode{"ushr v%d.4s, v%d.4s, #1", 0x6f3f0400}
	lowerHalves = opcode{"trn1 v%d.8h, v%d.8h, v%d.8h", 0x4e402800}
	upperHalves = opcode{"trn2 v%d.8h, v%d.8h, v%d.8h", 0x4e406800}
	subBits     = opcode{"sub v%d.4s, v%d.4s, v%d.4s", 0x6ea08400}
	newtonStep  = opcode{"frsqrts v%d.4s, v%d.4s, v%d.4s", 0x4ea0fc00}
	packHigh    = opcode{"sqxtn2 v%d.16b, v%d.8h", 0x4e214800}
	maxBytes    = opcode{"smax v%d.16b, v%d.16b, v%d.16b", 0x4e206400}
)

// Vector registers of the optimiser. Each of the first five names four, and
// those from adamRate on are in the order of kernel.adamConstants.
const (
	adamGradient, adamSecond, adamOld, adamRoot, adamWeight = 0, 4, 8, 12, 16

	adamLargest = 19 + iota
	adamZero
	adamLowest
	adamFactor
	adamRate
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

// adam takes four vectors a step.
func (a *asm) adam() {
	a.begin("adamSIMD", 76, "w", "moments", "levels", "terms", "count", "from", "to", "ahead", "constants")
	const w, moments, levels, terms, count, from, left, ahead, constants gpr = 0, 1, 2, 3, 4, 5, 6, 7, 8
	for n := adamRate; n <= adamRootSeed; n++ {
		a.line("VLD1R.P 4(%v), [V%d.S4]", constants, n)
	}
	a.op(fadd, adamRate, adamRate, adamRate) // FRSQRTS halves its result.
	a.op(zero, adamLargest)
	a.op(zero, adamZero)
	a.line("VMOVI $0x81, V%d.B16", adamLowest)
	a.line("SUB %v, %v", from, left)
	a.line("ADD %v, %v", from, levels)
	a.toBytes(from, ahead)
	arrays, next := []gpr{w, moments}, a.registers(1)[0]
	for _, array := range arrays {
		a.line("ADD %v, %v", from, array)
	}
	a.repeat(left, 16, func() {
		for _, array := range arrays {
			a.line("ADD %v, %v, %v", ahead, array, next)
			a.line("PRFM (%v), PSTL2KEEP", next)
		}
		a.sumTerms(terms, count, from)
		a.adamMoments(moments)
		a.adamWeights(w)
		a.adamLevels(levels)
		a.line("ADD $64, %v", from)
	})
	a.op(umaxv, 0, adamLargest)
	a.line("FMOVS F0, ret+72(FP)")
}

func (a *asm) sumTerms(terms, count, offset gpr) {
	spare, done := a.registers(3), a.label("summed")
	term, left, values := spare[0], spare[1], spare[2]
	a.fillFour(adamGradient, adamIdle)
	a.line("CBZ %v, %s", count, done)
	a.line("MOVD %v, %v", terms, term)
	a.line("MOVD %v, %v", count, left)
	a.repeat(left, 1, func() {
		a.line("FMOVS %d(%v), F%d", termFactor, term, adamFactor)
		a.line("MOVD.P %d(%v), %v", termSize, term, values)
		a.line("ADD %v, %v", offset, values)
		a.peekFour(adamOld, values)
		a.onFour(fmlaLane, adamGradient, adamOld, adamFactor)
	})
	a.mark(done)
}

func (a *asm) adamMoments(moments gpr) {
	const first, second = adamOld, adamRoot
	a.peekFour(first, moments)
	a.onFour(lowerHalves, second, adamZero, first)
	a.onFour(upperHalves, first, adamZero, first)
	a.fillFour(adamSecond, adamFloor)
	a.onFour(fmla, adamSecond, adamGradient, adamGradient)
	a.onFour(fmla, adamSecond, second, adamBeta2)
	a.onFour(fmla, adamGradient, first, adamBeta1)
	a.onFour(add, second, adamSecond, adamDither)
	a.onFour(add, first, adamGradient, adamDither)
	a.onFour(upperHalves, first, second, first)
	a.storeFour(first, moments)
}

func (a *asm) adamWeights(w gpr) {
	a.peekFour(adamWeight, w)
	a.onFour(halveBits, adamRoot, adamSecond)
	a.onFour(subBits, adamRoot, adamRootSeed, adamRoot)
	a.onFour(fmul, adamSecond, adamSecond, adamRoot)
	a.onFour(fmul, adamGradient, adamGradient, adamRoot)
	a.onFour(newtonStep, adamSecond, adamSecond, adamRoot)
	a.onFour(fmul, adamGradient, adamGradient, adamSecond)
	a.onFour(fmls, adamWeight, adamGradient, adamRate)
	a.storeFour(adamWeight, w)
}

func (a *asm) adamLevels(levels gpr) {
	const scaled = adamOld
	a.onFour(fmul, scaled, adamWeight, adamInverseScale)
	a.onFour(fabs, adamWeight, adamWeight)
	a.onFour(fcvtns, scaled, scaled)
	a.onFour(umax, adamLargest, adamLargest, adamWeight)
	for _, pair := range []int{scaled, scaled + 2} {
		a.op(sqxtn, pair, pair)
		a.op(sqxtn2, pair, pair+1)
	}
	a.op(sqxtnB, scaled, scaled)
	a.op(packHigh, scaled, scaled+2)
	a.op(maxBytes, scaled, scaled, adamLowest)
	a.line("FMOVQ.P F%d, 16(%v)", scaled, levels)
}

// onFour applies the instruction to each quarter of its operands. Registers
// from adamLargest on serve all four.
func (a *asm) onFour(o opcode, registers ...int) { a.across(4, adamLargest, o, registers) }

func (a *asm) fillFour(n, constant int) { a.onFour(and, n, constant, constant) }

func (a *asm) peekFour(n int, from gpr) {
	a.peekPair(n, from)
	a.line("FLDPQ 32(%v), (F%d, F%d)", from, n+2, n+3)
}

func (a *asm) storeFour(n int, to gpr) {
	a.storePair(n, to)
	a.storePair(n+2, to)
}
