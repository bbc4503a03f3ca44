package x86

const blocksSignature = "func(acc *int32, x, w *int8, starts *int32, blocks int)"

// int8Blocks streams blocks of 8 outputs by 64 inputs. It multiplies as
// int8StripAVX2 does, and gathers what flipping the bits takes from each sum.
func (a *asm) int8Blocks() {
	a.begin("int8BlocksSIMD", blocksSignature)
	acc, x, w, starts, start := a.arg("acc"), a.arg("x"), a.arg("w"), a.arg("starts"), a.GP64()
	const outputs, ahead = 8, 512
	const product, shortfall, nothing, ones, signs, magnitudes, accumulators = 0, 1, 2, 3, 4, 6, 8
	a.splatConstant(0x00010001, ymm(ones))
	sums := ymms(accumulators, outputs)
	a.zeroEach(accumulators, outputs)
	a.zeroEach(shortfall, 2)
	a.repeat(a.arg("blocks"), func() {
		a.MOVLQSX(at(starts), start)
		for half := range 2 {
			a.VMOVDQU(at(x).Idx(start, 1).Offset(32*half), ymm(signs+half))
			a.VPABSB(ymm(signs+half), ymm(magnitudes+half))
			a.VPCMPGTB(ymm(signs+half), ymm(nothing), ymm(signs+half))
			a.VMOVDQA(ymm(signs+half), ymm(product))
			a.addProducts(ymm(shortfall), ymm(magnitudes+half), ymm(product), ymm(ones))
		}
		for o, sum := range sums {
			a.PREFETCHT0(at(w).Offset(ahead + 64*o))
			for half := range 2 {
				a.VPXOR(at(w).Offset(64*o+32*half), ymm(signs+half), ymm(product))
				a.addProducts(sum, ymm(magnitudes+half), ymm(product), ymm(ones))
			}
		}
		a.ADDQ(imm32(64*outputs), w)
		a.ADDQ(imm(4), starts)
	})
	for _, sum := range sums {
		a.VPSUBD(ymm(shortfall), sum, sum)
	}
	a.addSums(at(acc), sums[:4])
	a.addSums(at(acc).Offset(16), sums[4:])
}

// int8BlocksVNNI raises the weights by 128, and takes the excess away at the end.
func (a *asm) int8BlocksVNNI() {
	a.begin("int8BlocksWide", blocksSignature)
	acc, x, w, starts, start := a.arg("acc"), a.arg("x"), a.arg("w"), a.arg("starts"), a.GP64()
	const outputs = 8
	const weights, inputs, offset, excess, accumulators = 3, 4, 5, 6, 8
	a.splatConstant(0x80808080, zmm(offset))
	a.zero(excess)
	a.zeroEach(accumulators, outputs)
	a.repeat(a.arg("blocks"), func() {
		a.MOVLQSX(at(starts), start)
		a.VMOVDQU64(at(x).Idx(start, 1), zmm(inputs))
		a.VPDPBUSD(zmm(inputs), zmm(offset), zmm(excess))
		for o := range outputs {
			a.VPXORD(at(w).Offset(64*o), zmm(offset), zmm(weights))
			a.VPDPBUSD(zmm(inputs), zmm(weights), zmm(accumulators+o))
		}
		a.ADDQ(imm32(64*outputs), w)
		a.ADDQ(imm(4), starts)
	})
	for o := range outputs {
		a.VPSUBD(zmm(excess), zmm(accumulators+o), zmm(accumulators+o))
	}
	a.addWideSums(at(acc), accumulators, outputs)
}
