package neon

// int8Blocks streams blocks of 8 outputs by 64 inputs.
func (a *asm) int8Blocks() {
	a.begin("int8BlocksSIMD", 40, "acc", "x", "w", "starts", "blocks")
	const acc, x, w, starts, blocks, at gpr = 0, 1, 2, 3, 4, 5
	const outputs, ahead = 8, 1024
	a.zeroEach(sums, outputs)
	a.repeat(blocks, 1, func() {
		a.line("MOVW.P 4(%v), %v", starts, at)
		a.line("ADD %v, %v", x, at)
		a.int8Line(at, outputs, func(o int) (gpr, int) { return w, 64 * o }, ahead)
		a.line("ADD $%d, %v", 64*outputs, w)
	})
	a.line("ADD $16, %v, %v", acc, at)
	a.addSums([]gpr{acc, at}, outputs/2)
}
