package neon

// cellRow is the distance in bytes between the rows of the kernel's cells.
const cellRow = 4 * 128

func (a *asm) locate() {
	a.begin("locateSIMD", 56, "first", "past", "x", "y", "z", "a", "n")
	const first, past, x, fields, n gpr = 0, 1, 2, 5, 6
	const position, clamped, cell, point, index = 0, 2, 4, 6, 12
	const row, last, reach, lastCell, step, lowest = 16, 20, 21, 22, 23, 24
	for _, v := range []int{row, last} {
		a.line("VLD4R.P 16(%v), [V%d.S4, V%d.S4, V%d.S4, V%d.S4]", fields, v, v+1, v+2, v+3)
	}
	a.op(zero, lowest)
	a.repeat(n, 8, func() {
		for i := range 3 {
			a.loadPair(point+2*i, x+gpr(i))
		}
		a.peekPair(index, first)
		a.both(opcode{"orr v%d.16b, v%d.16b, v%d.16b", 0x4ea01c00}, position, row+3, lowest)
		for i := range 3 {
			a.both(fmla, position, point+2*i, row+i)
		}
		a.both(opcode{"fmaxnm v%d.4s, v%d.4s, v%d.4s", 0x4e20c400}, clamped, position, lowest) // It passes over a NaN.
		a.both(atMost, clamped, clamped, last)
		a.both(fsub, position, position, clamped)
		a.both(opcode{"facge v%d.4s, v%d.4s, v%d.4s", 0x6e20ec00}, position, reach, position)
		a.both(opcode{"fcvtzs v%d.4s, v%d.4s", 0x4ea1b800}, cell, clamped)
		a.both(opcode{"smin v%d.4s, v%d.4s, v%d.4s", 0x4ea06c00}, cell, cell, lastCell)
		a.both(opcode{"mla v%d.4s, v%d.4s, v%d.4s", 0x4ea09400}, index, cell, step)
		a.both(scvtf, cell, cell)
		a.both(fsub, clamped, clamped, cell)
		a.both(opcode{"orn v%d.16b, v%d.16b, v%d.16b", 0x4ee01c00}, clamped, clamped, position) // All bits set make a NaN.
		a.storePair(index, first)
		a.storePair(clamped, past)
	})
}

func (a *asm) blendValues() { a.blend("blendCellSIMD", false) }
func (a *asm) blendSlopes() { a.blend("blendSlopesSIMD", true) }

// blend takes four cells a step, and loads each as four edges of two voxels.
func (a *asm) blend(name string, slopes bool) {
	a.begin(name, 56, "dst", "stride", "c", "data", "row", "plane", "n")
	const dst, stride, cells, data, row, plane, n gpr = 0, 1, 2, 3, 4, 5, 6
	const left, right, x, y, z, loaded = 0, 4, 8, 9, 10, 16
	interleave := opcode{"zip1 v%d.4s, v%d.4s, v%d.4s", 0x4e803800}
	edges, offsets, out := []gpr{data, row, plane, a.registers(1)[0]}, a.registers(4), a.registers(4)
	a.toBytes(stride, row, plane)
	a.spread(out, dst, stride)
	a.line("ADD %v, %v", data, row)
	a.line("ADD %v, %v, %v", row, plane, edges[3])
	a.line("ADD %v, %v", data, plane)
	// lerp leaves the blend in from, and the difference in to.
	lerp := func(from, to, share int) {
		a.op(fsub, to, to, from)
		a.op(fmla, from, to, share)
	}
	across := func(first int) {
		lerp(first, first+1, y)
		lerp(first+2, first+3, y)
		lerp(first, first+2, z)
	}
	a.repeat(n, 4, func() {
		a.line("LDPW (%v), (%v, %v)", cells, offsets[0], offsets[1])
		a.line("LDPW 8(%v), (%v, %v)", cells, offsets[2], offsets[3])
		a.toBytes(offsets...)
		for i := range 3 {
			a.line("FMOVQ %d(%v), F%d", cellRow*(1+i), cells, x+i)
		}
		for e, edge := range edges {
			pairs := loaded + 4*e
			for i, offset := range offsets {
				a.line("FMOVD (%v)(%v), F%d", edge, offset, pairs+i)
			}
			a.op(interleave, pairs, pairs, pairs+1)
			a.op(interleave, pairs+2, pairs+2, pairs+3)
			a.op(zip1, left+e, pairs, pairs+2)
			a.op(zip2, right+e, pairs, pairs+2)
		}
		for e := range edges {
			lerp(left+e, right+e, x)
		}
		across(left)
		results := []int{left}
		if slopes {
			across(right)
			lerp(left+1, left+3, z)
			results = append(results, right, left+1, left+2)
		}
		for i, result := range results {
			a.line("FMOVQ F%d, (%v)", result, out[i])
			a.line("ADD $16, %v", out[i])
		}
		a.line("ADD $16, %v", cells)
	})
}
