package neon

// Vector registers of the int8 tile.
const inputs, weights, products, sums = 0, 4, 8, 16

// int8Strip covers the outputs with tiles 4, 2 and 1 wide.
func (a *asm) int8Strip() {
	a.text.WriteString("\nDATA tailMask<>+16(SB)/8, $-1\nDATA tailMask<>+24(SB)/8, $-1\nGLOBL tailMask<>(SB), RODATA|NOPTR, $32\n")
	a.begin("int8StripSIMD", 72, "acc", "accStride", "x", "xStride", "w", "wStride", "rows", "outputs", "n")
	const acc, accStride, x, xStride, w, wStride, rows, outputs, n gpr = 0, 1, 2, 3, 4, 5, 6, 7, 8
	xRows, wRows, spare := a.registers(4), a.registers(4), a.registers(2)
	a.toBytes(accStride)
	a.byRows(rows, []int{4, 1}, func(height int) {
		for _, width := range []int{4, 2, 1} {
			tile, done := a.label("tile"), a.label("done")
			a.mark(tile)
			a.line("CMP $%d, %v", width, outputs)
			a.line("BLT %s", done)
			a.spread(xRows[:height], x, xStride)
			a.spread(wRows[:width], w, wStride)
			a.line("ADD %v, %v, %v", wStride, wRows[width-1], w)
			a.int8Tile(xRows[:height], wRows[:width], n, spare[0], spare[1])
			a.spread(xRows[:height], acc, accStride)
			a.addSums(xRows[:height], width)
			a.line("ADD $%d, %v", 4*width, acc)
			a.line("SUB $%d, %v", width, outputs)
			a.line("B %s", tile)
			a.mark(done)
		}
	})
}

func (a *asm) int8Tile(x, w []gpr, n, left, table gpr) {
	for i := range len(x) * len(w) {
		a.op(zero, sums+i)
	}
	load := func() {
		for r, row := range x {
			a.line("FMOVQ.P 16(%v), F%d", row, inputs+r)
		}
		for o, row := range w {
			a.line("FMOVQ.P 16(%v), F%d", row, weights+o)
		}
	}
	a.line("AND $~15, %v, %v", n, left)
	a.repeat(left, 16, func() {
		load()
		a.int8Step(len(x), len(w))
	})

	done := a.label("summed")
	a.line("ANDS $15, %v, %v", n, left)
	a.line("BEQ %s", done)
	a.line("// Reread the last 16 inputs, masking those already counted.")
	a.line("MOVD $tailMask<>(SB), %v", table)
	a.line("ADD %v, %v", left, table)
	a.line("FMOVQ (%v), F%d", table, products)
	a.line("SUB $16, %v", left)
	for _, rows := range [][]gpr{x, w} {
		for _, row := range rows {
			a.line("ADD %v, %v", left, row)
		}
	}
	load()
	for r := range x {
		a.op(and, inputs+r, inputs+r, products)
	}
	a.int8Step(len(x), len(w))
	a.mark(done)
}

// int8Step multiplies 16 inputs of each row by 16 weights of each output. The
// A72 has no SDOT. Two products fit 16 bits because no weight is -128, and
// SADALP widens them on the other pipeline. The three instructions of a pair
// are staggered, so that none waits for the one before.
func (a *asm) int8Step(height, width int) {
	const lag = 2
	pairs := height * width
	for t := range pairs + 2*lag {
		if i := t; i < pairs {
			a.op(smull, products+i%8, inputs+i%height, weights+i/height)
		}
		if i := t - lag; 0 <= i && i < pairs {
			a.op(smlal2, products+i%8, inputs+i%height, weights+i/height)
		}
		if i := t - 2*lag; 0 <= i {
			a.op(sadalp, sums+i%height*width+i/height, products+i%8)
		}
	}
}

// addSums adds the total of each accumulator's lanes to its place in a row.
func (a *asm) addSums(rows []gpr, width int) {
	move := map[int]string{1: "FMOVS", 2: "FMOVD", 4: "FMOVQ"}[width]
	for r, row := range rows {
		first := sums + r*width
		a.op(addp, 0, first, first+1%width)
		a.op(addp, 1, first+2%width, first+3%width)
		a.op(addp, 0, 0, 1)
		a.line("%s (%v), F1", move, row)
		a.op(add, 0, 0, 1)
		a.line("%s F0, (%v)", move, row)
	}
}
