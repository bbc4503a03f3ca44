package neon

// multiplyOnly does the multiplications of 256 products a pass.
func (a *asm) multiplyOnly() {
	a.begin("multiplyOnlySIMD", 8, "passes")
	a.repeat(0, 1, func() {
		for _, o := range []opcode{smull, smlal2} {
			for i := range 16 {
				a.op(o, sums+i, inputs, weights)
			}
		}
	})
}

// readOnly reads four streams, which keeps more requests in flight than one.
func (a *asm) readOnly() {
	a.begin("readOnlySIMD", 16, "data", "quarter")
	const data, quarter gpr = 0, 1
	streams := a.registers(4)
	a.spread(streams, data, quarter)
	a.repeat(quarter, 64, func() {
		for i, stream := range streams {
			a.line("PRFM 256(%v), PLDL1KEEP", stream)
			a.loadPair(4*i, stream)
			a.loadPair(4*i+2, stream)
		}
	})
}
