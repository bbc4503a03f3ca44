package neon

// floatTile keeps up to six rows of four vectors in registers. Each step loads
// a column of a from where it lies, so a needs no packing.
func (a *asm) floatTile() {
	a.begin("floatTileSIMD", 72, "c", "cStride", "a", "aRow", "aCol", "panel", "rows", "depth")
	const c, cStride, left, aRow, aCol, panel, rows, depth gpr = 0, 1, 2, 3, 4, 5, 6, 7
	const panelRow, factors, accumulators = 0, 4, 8
	aRows, column := a.registers(6), a.registers(1)[0]
	a.toBytes(cStride, aRow, aCol)
	a.line("MOVD ZR, %v", column)
	a.byRows(rows, []int{6, 5, 4, 3, 2, 1}, func(height int) {
		a.spread(aRows[:height], left, aRow)
		a.zeroEach(accumulators, 4*height)
		a.repeat(depth, 1, func() {
			a.line("FLDPQ (%v), (F%d, F%d)", panel, panelRow, panelRow+1)
			a.line("FLDPQ 32(%v), (F%d, F%d)", panel, panelRow+2, panelRow+3)
			for r, row := range aRows[:height] {
				a.line("FMOVS (%v)(%v), F%d", row, column, factors+r%4)
				for v := range 4 {
					a.op(fmlaLane, accumulators+4*r+v, panelRow+v, factors+r%4)
				}
			}
			a.line("ADD $64, %v", panel)
			a.line("ADD %v, %v", aCol, column)
		})

		const alpha, beta = factors, factors + 1
		a.line("FMOVS alpha+64(FP), F%d", alpha)
		a.line("FMOVS beta+68(FP), F%d", beta)
		a.line("FCMPS $(0.0), F%d", beta)
		for r := range height {
			first, store := accumulators+4*r, a.label("store")
			for v := range 4 {
				a.op(fmulLane, first+v, first+v, alpha)
			}
			a.line("BEQ %s", store)
			a.line("VLD1 (%v), [V0.S4, V1.S4, V2.S4, V3.S4]", c)
			for v := range 4 {
				a.op(fmlaLane, first+v, v, beta)
			}
			a.mark(store)
			a.line("VST1 [V%d.S4, V%d.S4, V%d.S4, V%d.S4], (%v)", first, first+1, first+2, first+3, c)
			a.line("ADD %v, %v", cStride, c)
		}
	})
}

// beginCopy starts a function that moves rows of floats.
func (a *asm) beginCopy(name string) (dst, dstStride, src, srcStride, n gpr) {
	a.begin(name, 40, "dst", "dstStride", "src", "srcStride", "n")
	dst, dstStride, src, srcStride, n = 0, 1, 2, 3, 4
	a.toBytes(dstStride, srcStride)
	return dst, dstStride, src, srcStride, n
}

// transpose takes 8×4 values a step, as two 4×4 blocks.
func (a *asm) transpose() {
	dst, dstStride, src, srcStride, n := a.beginCopy("transposeSIMD")
	const mixed, columns = 8, 16
	rows := a.registers(8)
	a.spread(rows, src, srcStride)
	a.repeat(n, 4, func() {
		for r, row := range rows {
			a.line("FMOVQ.P 16(%v), F%d", row, r)
		}
		for r := 0; r < 8; r += 2 {
			a.op(trn1, mixed+r, r, r+1)
			a.op(trn2, mixed+r+1, r, r+1)
		}
		for col := range 4 {
			for block := range 2 {
				upper := mixed + 4*block + col%2
				a.op([]opcode{zip1, zip2}[col/2], columns+2*col+block, upper, upper+2)
			}
			a.line("FSTPQ (F%d, F%d), (%v)", columns+2*col, columns+2*col+1, dst)
			a.line("ADD %v, %v", dstStride, dst)
		}
	})
}

func (a *asm) copyRuns() {
	dst, dstStride, src, srcStride, n := a.beginCopy("copyRunsSIMD")
	a.repeat(n, 1, func() {
		a.line("VLD1.P (%v)(%v), [V0.S4, V1.S4, V2.S4, V3.S4]", src, srcStride)
		a.line("VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (%v)(%v)", dst, dstStride)
	})
}
