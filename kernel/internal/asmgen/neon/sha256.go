package neon

import "fmt"

var (
	exclusiveOr = opcode{"eor v%d.16b, v%d.16b, v%d.16b", 0x6e201c00}
	selectBits  = opcode{"bsl v%d.16b, v%d.16b, v%d.16b", 0x6e601c00}
	swapBytes   = opcode{"rev32 v%d.16b, v%d.16b", 0x6e200800}
)

func shiftBy(name string, word, field uint32, bits int) opcode {
	return opcode{name + " v%d.4s, v%d.4s, #" + fmt.Sprint(bits), word | field<<16}
}

func (a *asm) shiftRight(dst, src, bits int) {
	a.op(shiftBy("ushr", 0x6f000400, uint32(64-bits), bits), dst, src)
}

func (a *asm) rotateRight(dst, src, bits int) {
	a.op(shiftBy("shl", 0x4f005400, uint32(64-bits), 32-bits), dst, src)
	a.op(shiftBy("sri", 0x6f004400, uint32(64-bits), bits), dst, src)
}

// Vector registers of SHA-256: its eight variables, its last sixteen words, and scratch.
const shaVariables, shaWords, shaScratch = 0, 8, 24

// sha256 gives each lane a message of its own, as FIPS 180-4 hashes it.
func (a *asm) sha256() {
	a.begin("sha256SIMD", 32, "state", "messages", "constants", "blocks")
	const state, messages, constants, blocks gpr = 0, 1, 2, 3
	lanes, others := a.registers(4), a.registers(2)
	constant, passes := others[0], others[1]
	for i, lane := range lanes {
		a.line("MOVD %d(%v), %v", 8*i, messages, lane)
	}
	for i := range 8 {
		a.line("FMOVQ %d(%v), F%d", 16*i, state, shaVariables+i)
	}
	a.repeat(blocks, 1, func() {
		a.loadWords(lanes)
		a.line("MOVD %v, %v", constants, constant)
		a.line("MOVD $3, %v", passes)
		a.repeat(passes, 1, func() {
			for t := range 16 {
				a.shaRound(t, constant)
				a.nextWord(t)
			}
			a.line("ADD $256, %v", constant)
		})
		for t := range 16 {
			a.shaRound(t, constant)
		}
		for i := range 8 {
			a.line("FMOVQ %d(%v), F%d", 16*i, state, shaScratch+i)
			a.op(add, shaVariables+i, shaVariables+i, shaScratch+i)
			a.line("FMOVQ F%d, %d(%v)", shaVariables+i, 16*i, state)
		}
	})
}

// loadWords takes a block of each message, and gives each of the sixteen words a vector.
func (a *asm) loadWords(lanes []gpr) {
	const rows, mixed = shaScratch, shaScratch + 4
	for first := shaWords; first < shaWords+16; first += 4 {
		for i, lane := range lanes {
			a.line("FMOVQ.P 16(%v), F%d", lane, rows+i)
			a.op(swapBytes, rows+i, rows+i)
		}
		for i := 0; i < 4; i += 2 {
			a.op(trn1, mixed+i, rows+i, rows+i+1)
			a.op(trn2, mixed+i+1, rows+i, rows+i+1)
		}
		for word := range 4 {
			a.op([]opcode{zip1, zip2}[word/2], first+word, mixed+word%2, mixed+word%2+2)
		}
	}
}

// addSigma adds to sum the exclusive or of two rotations of x, and of what last makes of it.
func (a *asm) addSigma(sum, x, first, second int, last func(dst, src, bits int), third int) {
	const mixed, part = shaScratch, shaScratch + 1
	a.rotateRight(mixed, x, first)
	a.rotateRight(part, x, second)
	last(part+1, x, third)
	a.op(exclusiveOr, mixed, mixed, part)
	a.op(exclusiveOr, mixed, mixed, part+1)
	a.op(add, sum, sum, mixed)
}

// shaRound moves no variable: each round calls the registers by other names.
func (a *asm) shaRound(t int, constants gpr) {
	name := func(letter byte) int { return shaVariables + (int(letter-'a')+16-t)%8 }
	const term = shaScratch + 3
	h := name('h')
	a.line("FMOVQ %d(%v), F%d", 16*t, constants, term)
	a.op(add, term, term, shaWords+t)
	a.op(add, h, h, term)
	a.op(exclusiveOr, term, name('f'), name('g')) // Ch
	a.op(and, term, term, name('e'))
	a.op(exclusiveOr, term, term, name('g'))
	a.op(add, h, h, term)
	a.addSigma(h, name('e'), 6, 11, a.rotateRight, 25)
	a.op(add, name('d'), name('d'), h)
	a.op(exclusiveOr, term, name('a'), name('b')) // Maj is c where those differ
	a.op(selectBits, term, name('c'), name('b'))
	a.op(add, h, h, term)
	a.addSigma(h, name('a'), 2, 13, a.rotateRight, 22)
}

// nextWord replaces word t by word t+16.
func (a *asm) nextWord(t int) {
	word := func(ahead int) int { return shaWords + (t+ahead)%16 }
	a.op(add, word(0), word(0), word(9))
	a.addSigma(word(0), word(1), 7, 18, a.shiftRight, 3)
	a.addSigma(word(0), word(14), 17, 19, a.shiftRight, 10)
}
