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
	a.zeroEach(sums, len(x)*len(w))
	load := func() {
		for r, row := range x {
			a.line("FMOVQ.P 16(%v), F%d", row, inputs+r)
		}
		for o, row := range w {
			a.line("FMOVQ.P 16(%v), F%d", row, weights+o)
		}
	}
	// pieces runs body once for each size inputs that the bits of n in mask count.
	pieces := func(mask string, size int, body func()) {
		none := a.label("none")
		a.line("ANDS $%s, %v, %v", mask, n, left)
		a.line("BEQ %s", none)
		a.repeat(left, size, body)
		a.mark(none)
	}
	rest := "~15"
	if len(x) == 1 {
		// Stepping the pointers for every vector would hold up so few multiplications.
		pieces("~63", 64, func() {
			a.int8Line(x[0], len(w), func(o int) (gpr, int) { return w[o], 0 }, 256)
			for _, row := range append([]gpr{x[0]}, w...) {
				a.line("ADD $64, %v", row)
			}
		})
		rest = "48"
	}
	pieces(rest, 16, func() {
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

// int8Step multiplies 16 inputs of each row by 16 weights of each output.
func (a *asm) int8Step(height, width int) {
	a.multiplyPairs(height*width, func(i int) (input, weight, sum int) {
		return inputs + i%height, weights + i/height, sums + i%height*width + i/height
	}, func(int, int) {})
}

// int8Line multiplies 64 inputs of one row by a cache line of weights of each
// output, and asks memory for the line that is some bytes ahead.
func (a *asm) int8Line(x gpr, outputs int, line func(output int) (base gpr, offset int), ahead int) {
	const vectors, streamed = 4, 24
	for v := range vectors {
		a.line("FMOVQ %d(%v), F%d", 16*v, x, inputs+v)
	}
	a.multiplyPairs(outputs*vectors, func(i int) (input, weight, sum int) {
		return inputs + i%vectors, streamed + i%8, sums + i/vectors
	}, func(i, weight int) {
		base, offset := line(i / vectors)
		if i%vectors == 0 {
			a.line("PRFM %d(%v), PLDL1KEEP", offset+ahead, base)
		}
		a.line("FMOVQ %d(%v), F%d", offset+i%vectors*16, base, weight)
	})
}

// multiplyPairs adds the products of pairs of vectors to their sums, and calls
// load some steps before it needs a pair's weights. The A72 has no SDOT. Two
// products fit 16 bits because no weight is -128, and SADALP widens them on the
// other pipeline. A pair's instructions are staggered, so that none waits for
// the one before.
func (a *asm) multiplyPairs(pairs int, registers func(i int) (input, weight, sum int), load func(i, weight int)) {
	const lag = 2
	for t := range pairs + 3*lag {
		for stage := range 4 {
			i := t - stage*lag
			if i < 0 || i >= pairs {
				continue
			}
			switch input, weight, sum := registers(i); stage {
			case 0:
				load(i, weight)
			case 1:
				a.op(smull, products+i%8, input, weight)
			case 2:
				a.op(smlal2, products+i%8, input, weight)
			case 3:
				a.op(sadalp, sum, products+i%8)
			}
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
