package x86

// floatTile keeps up to six rows of two vectors in registers. Each step
// broadcasts a column of a from where it lies, so a needs no packing.
func (a *asm) floatTile(suffix string) {
	a.begin("floatTile"+suffix, "func(c *float32, cStride int, a *float32, aRow, aCol int, panel *float32, rows, depth int, alpha, beta float32)")
	const panelRow, factors, accumulators = 0, 2, 4
	size := 4 * a.width()
	aCol, panel, depth := a.byteStride("aCol"), a.arg("panel"), a.arg("depth")
	a.byRows([]int{6, 5, 4, 3, 2, 1}, func(height int) {
		left := a.rows(a.arg("a"), a.byteStride("aRow"), height)
		out := a.rows(a.arg("c"), a.byteStride("cStride"), height)
		a.zeroEach(accumulators, 2*height)
		for r := range height {
			a.PREFETCHT0(out.row(r).Offset(2*size - 1))
		}
		a.repeat(depth, func() {
			a.VMOVUPS(at(panel), a.vec(panelRow))
			a.VMOVUPS(at(panel).Offset(size), a.vec(panelRow+1))
			for r := range height {
				factor := a.vec(factors + r%2)
				a.VBROADCASTSS(left.row(r), factor)
				a.VFMADD231PS(a.vec(panelRow), factor, a.vec(accumulators+2*r))
				a.VFMADD231PS(a.vec(panelRow+1), factor, a.vec(accumulators+2*r+1))
			}
			a.ADDQ(imm32(2*size), panel)
			a.advance(aCol, left)
		})

		alpha, beta := a.vec(factors), a.vec(factors+1)
		a.VBROADCASTSS(a.argAddress("alpha"), alpha)
		for i := range 2 * height {
			a.VMULPS(alpha, a.vec(accumulators+i), a.vec(accumulators+i))
		}
		store := a.label("store")
		a.TESTL(imm32(1<<31-1), a.argAddress("beta"))
		a.JZ(store)
		a.VBROADCASTSS(a.argAddress("beta"), beta)
		for i := range 2 * height {
			a.VFMADD231PS(out.row(i/2).Offset(i%2*size), beta, a.vec(accumulators+i))
		}
		a.mark(store)
		for i := range 2 * height {
			a.VMOVUPS(a.vec(accumulators+i), out.row(i/2).Offset(i%2*size))
		}
	})
}

const copySignature = "func(dst *float32, dstStride int, src *float32, srcStride, n int)"

// transpose takes 8×4 values a step, as a 4×4 block in each half of a vector.
func (a *asm) transpose() {
	a.begin("transposeSIMD", copySignature)
	dst, dstStride, steps := a.arg("dst"), a.byteStride("dstStride"), a.arg("n")
	src := a.rows(a.arg("src"), a.byteStride("srcStride"), 8)
	a.SHRQ(imm(2), steps)
	a.repeat(steps, func() {
		for r := range 4 {
			a.VMOVUPS(src.row(r), xmm(r))
			a.VINSERTF128(imm(1), src.row(r+4), ymm(r), ymm(r))
		}
		for pair := range 2 {
			a.VUNPCKLPS(ymm(2*pair+1), ymm(2*pair), ymm(4+pair))
			a.VUNPCKHPS(ymm(2*pair+1), ymm(2*pair), ymm(6+pair))
		}
		for pair := range 2 {
			a.VUNPCKLPD(ymm(5+2*pair), ymm(4+2*pair), ymm(2*pair))
			a.VUNPCKHPD(ymm(5+2*pair), ymm(4+2*pair), ymm(2*pair+1))
		}
		for r := range 4 {
			a.VMOVUPS(ymm(r), at(dst))
			a.ADDQ(dstStride, dst)
		}
		a.advance(imm(16), src)
	})
}

func (a *asm) copyRuns() {
	a.begin("copyRunsSIMD", copySignature)
	dst, dstStride, src, srcStride := a.arg("dst"), a.byteStride("dstStride"), a.arg("src"), a.byteStride("srcStride")
	a.repeat(a.arg("n"), func() {
		for half := range 2 {
			a.VMOVUPS(at(src).Offset(32*half), ymm(half))
			a.VMOVUPS(ymm(half), at(dst).Offset(32*half))
		}
		a.ADDQ(srcStride, src)
		a.ADDQ(dstStride, dst)
	})
}
