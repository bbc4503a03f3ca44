package neon

// updateAndApply takes strips of four rows. Left of the diagonal block, each
// value adds to the product twice: by its column, and by its row.
func (a *asm) updateAndApply() {
	a.begin("updateAndApplySIMD", 56, "product", "a", "stride", "v", "w", "u", "n")
	const product, first, stride, v, w, u, n gpr = 0, 1, 2, 3, 4, 5, 6
	const height = 4
	const vs, ws, us, columnSums, values, factors, rowSums = 0, 2, 4, 6, 8, 16, 28
	strip, walking, scratch := a.registers(height), a.registers(4), a.registers(3)
	top, left, address := scratch[0], scratch[1], scratch[2]
	step := func(byRow bool) {
		a.loadPair(vs, walking[0])
		a.loadPair(ws, walking[1])
		a.peekPair(columnSums, walking[3])
		if byRow {
			a.loadPair(us, walking[2])
		}
		for r, row := range strip {
			value := values + 2*r
			a.peekPair(value, row)
			a.both(fmls, value, ws, factors+r)
			a.both(fmls, value, vs, factors+height+r)
			a.both(fmla, columnSums, value, factors+2*height+r)
			if byRow {
				a.both(fmla, rowSums+r, value, us)
			}
			a.storePair(value, row)
		}
		a.storePair(columnSums, walking[3])
	}

	a.toBytes(stride)
	a.line("MOVD ZR, %v", top)
	a.repeat(n, height, func() {
		a.spread(strip, first, stride)
		for i, vector := range []gpr{v, w, u, product} {
			a.line("MOVD %v, %v", vector, walking[i])
			a.line("ADD %v<<2, %v, %v", top, vector, address)
			if f := factors + height*i; vector != product {
				a.line("VLD4R (%v), [V%d.S4, V%d.S4, V%d.S4, V%d.S4]", address, f, f+1, f+2, f+3)
			}
		}
		a.zeroEach(rowSums, height)
		diagonal := a.label("diagonal")
		a.line("AND $-8, %v, %v", top, left)
		a.line("CBZ %v, %s", left, diagonal)
		a.repeat(left, 8, func() { step(true) })
		a.mark(diagonal)
		step(false)

		a.op(faddp, 0, rowSums, rowSums+1)
		a.op(faddp, 1, rowSums+2, rowSums+3)
		a.op(faddp, 0, 0, 1)
		a.line("FMOVQ (%v), F1", address)
		a.op(fadd, 0, 0, 1)
		a.line("FMOVQ F0, (%v)", address)
		a.line("ADD %v<<2, %v", stride, first)
		a.line("ADD $%d, %v", height, top)
	})
}

func (a *asm) decay() {
	a.begin("decaySIMD", 52, "sum", "terms", "stride", "ratios", "rows", "n")
	const sum, terms, stride, ratios, rows, n gpr = 0, 1, 2, 3, 4, 5
	const total, term, factor, floor = 0, 2, 16, 17
	scratch := a.registers(2)
	row, index := scratch[0], scratch[1]
	a.splat("floor+48", floor, "S4")
	a.toBytes(stride, rows)
	a.line("ADD %v, %v", rows, ratios) // The index counts up to 0, from before this end.
	a.repeat(n, 8, func() {
		a.line("MOVD %v, %v", terms, row)
		a.line("NEG %v, %v", rows, index)
		a.both(zero, total)
		nextRow := a.label("row")
		a.mark(nextRow)
		a.peekPair(term, row)
		a.line("FMOVS (%v)(%v), F%d", ratios, index, factor)
		a.both(fmulLane, term, term, factor)
		a.both(fadd, term, term, floor)
		a.line("VST1 [V%d.S4, V%d.S4], (%v)", term, term+1, row)
		a.both(fadd, total, total, term)
		a.line("ADD %v, %v", stride, row)
		a.line("ADDS $4, %v", index)
		a.line("BLT %s", nextRow)
		a.storePair(total, sum)
		a.line("ADD $32, %v", terms)
	})
}
