package x86

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// withAndWithout ends a function with one body for a centre and one for nil.
func (a *asm) withAndWithout(centre reg.Register, body func(centred bool)) {
	plain := a.label("no_centre")
	a.TESTQ(centre, centre)
	a.JZ(plain)
	body(true)
	a.finish()
	a.mark(plain)
	body(false)
}

func (a *asm) quantize(suffix string) {
	a.begin("quantize"+suffix, "func(dst *int8, src, centre *float32, n int, inverseScale float32, zero, lowest int32)")
	dst, src, centre := a.arg("dst"), a.arg("src"), a.arg("centre")
	const numbers, inverseScale, ceiling, zero, lowest, order = 4, 5, 6, 7, 8, 9
	a.splat("inverseScale", a.vec(inverseScale))
	a.splatConstant(math.Float32bits(256), a.vec(ceiling))
	a.splat("zero", a.vec(zero))
	a.VPBROADCASTW(xmm(zero), a.vec(zero))
	a.splat("lowest", a.vec(lowest))
	a.VPBROADCASTB(xmm(lowest), a.vec(lowest))
	// Packing works within each 16 bytes of a vector, and this order undoes that.
	bits, parts := a.GP64(), a.width()/4
	for half := range a.width() / 8 {
		var sources uint64
		for i := range 8 {
			lane := 8*half + i
			sources |= uint64(lane%parts*4+lane/parts) << (8 * i)
		}
		a.MOVQ(operand.U64(sources), bits)
		a.VPINSRQ(imm(half), bits, xmm(order), xmm(order))
	}
	a.VPMOVZXBD(xmm(order), a.vec(order))
	a.withAndWithout(centre, func(centred bool) {
		left, index := a.arg("n"), a.GP64()
		a.XORQ(index, index)
		for _, vectors := range []int{4, 1} {
			a.countDown(left, a.width()*vectors, func() {
				for slot := range vectors {
					c, v := cursor{index, slot, a.width()}, a.vec(slot)
					a.VMOVUPS(c.floats(src), v)
					if centred {
						a.VSUBPS(c.floats(centre), v, v)
					}
					a.VMULPS(a.vec(inverseScale), v, v)
					// Overflow converts to the least int32, so only the top needs a limit.
					if a.wide {
						a.VCMPPS(imm(ordered), v, v, reg.K1)
						a.VMINPS_Z(zmm(ceiling), v, reg.K1, v)
					} else {
						a.VCMPPS(imm(ordered), v, v, ymm(numbers))
						a.VMINPS(ymm(ceiling), v, v)
						a.VANDPS(ymm(numbers), v, v)
					}
					a.VCVTPS2DQ(v, v)
				}
				for first := 0; first < vectors; first += 2 {
					a.VPACKSSDW(a.vec((first+1)%vectors), a.vec(first), a.vec(first))
					a.VPADDSW(a.vec(zero), a.vec(first), a.vec(first))
				}
				a.VPACKSSWB(a.vec(2%vectors), a.vec(0), a.vec(0))
				a.VPMAXSB(a.vec(lowest), a.vec(0), a.vec(0))
				a.VPERMD(a.vec(0), a.vec(order), a.vec(0))
				switch to := (cursor{index: index}).bytes(dst); {
				case vectors == 4:
					a.VMOVUPS(a.vec(0), to)
				case a.wide:
					a.VMOVUPS(xmm(0), to)
				default:
					a.VMOVQ(xmm(0), to)
				}
				a.ADDQ(imm(a.width()*vectors), index)
			})
		}
	})
}

func (a *asm) dequantize() {
	a.begin("dequantizeSIMD", "func(dst *float32, src *int8, n int, scale float32, zero int32)")
	dst, src, scale, zero := a.arg("dst"), a.arg("src"), ymm(1), ymm(2)
	a.splat("scale", scale)
	a.splat("zero", zero)
	a.eachVector(4, func(c cursor) {
		a.VPMOVSXBD(c.bytes(src), ymm(0))
		a.VPSUBD(zero, ymm(0), ymm(0))
		a.VCVTDQ2PS(ymm(0), ymm(0))
		a.VMULPS(scale, ymm(0), ymm(0))
		a.VMOVUPS(ymm(0), c.floats(dst))
	})
}

func (a *asm) toSingles(suffix string) {
	a.begin("toSingles"+suffix, "func(dst *float32, src *float64, n int) uint32")
	dst, src, magnitude := a.arg("dst"), a.arg("src"), a.vec(6)
	a.splatConstant(math.MaxInt32, magnitude)
	a.zeroEach(0, 4)
	a.eachVector(4, func(c cursor) {
		doubles := at(src).Idx(c.index, 8).Offset(8 * c.width * c.slot)
		if a.wide {
			a.VCVTPD2PS(doubles, ymm(4))
			a.VCVTPD2PS(doubles.Offset(64), ymm(5))
			a.VINSERTF64X4(imm(1), ymm(5), zmm(4), zmm(4))
		} else {
			a.VCVTPD2PSY(doubles, xmm(4))
			a.VCVTPD2PSY(doubles.Offset(32), xmm(5))
			a.VINSERTF128(imm(1), xmm(5), ymm(4), ymm(4))
		}
		a.VMOVUPS(a.vec(4), c.floats(dst))
		a.VANDPS(magnitude, a.vec(4), a.vec(4))
		a.VPMAXUD(a.vec(4), a.vec(c.slot), a.vec(c.slot))
	})
	a.fold(a.VPMAXUD)
}

// fromHalves uses F16C, which is older than AVX2 and comes with it.
func (a *asm) fromHalves() {
	a.begin("fromHalvesSIMD", "func(dst *float32, src *uint16, n int)")
	dst, src := a.arg("dst"), a.arg("src")
	a.eachVector(4, func(c cursor) {
		a.VCVTPH2PS(at(src).Idx(c.index, 2).Offset(16*c.slot), ymm(0))
		a.VMOVUPS(ymm(0), c.floats(dst))
	})
}

func (a *asm) fromPixels() {
	a.begin("fromPixelsSIMD", "func(dst *float32, src *byte, n int, mask, sign int32, slope, intercept float32)")
	dst, src, mask, sign, slope, intercept := a.arg("dst"), a.arg("src"), ymm(1), ymm(2), ymm(3), ymm(4)
	a.splat("mask", mask)
	a.splat("sign", sign)
	a.splat("slope", slope)
	a.splat("intercept", intercept)
	a.eachVector(4, func(c cursor) {
		a.VPMOVZXWD(at(src).Idx(c.index, 2).Offset(16*c.slot), ymm(0))
		a.VPAND(mask, ymm(0), ymm(0))
		a.VPXOR(sign, ymm(0), ymm(0))
		a.VPSUBD(sign, ymm(0), ymm(0))
		a.VCVTDQ2PS(ymm(0), ymm(0))
		a.VMULPS(slope, ymm(0), ymm(0))
		a.VADDPS(intercept, ymm(0), ymm(0))
		a.VMOVUPS(ymm(0), c.floats(dst))
	})
}

// requantize is Rescale.Apply in 64-bit lanes. Each holds a Rescale as it lies in memory.
func (a *asm) requantize() {
	a.begin("requantizeWide", "func(dst *int8, acc *int32, factors *struct{}, n int, zero int64)")
	dst, acc, factors := a.arg("dst"), a.arg("acc"), a.arg("factors")
	product, shift, odd, half, one, shiftBits, zero := zmm(0), zmm(1), zmm(2), zmm(3), zmm(4), zmm(5), zmm(6)
	a.VPBROADCASTQ(a.arg("zero"), zero)
	bits := a.GP64()
	a.MOVQ(imm32(1), bits)
	a.VPBROADCASTQ(bits, one)
	a.MOVQ(imm32(63), bits)
	a.VPBROADCASTQ(bits, shiftBits)
	a.eachVector(2, func(c cursor) {
		a.VMOVDQU64(at(factors).Idx(c.index, 8).Offset(64*c.slot), shift)
		a.VPMOVSXDQ(c.floats(acc), product)
		a.VPMULDQ(shift, product, product)
		a.VPSRLQ(imm(32), shift, shift)
		a.VPANDQ(shiftBits, shift, shift)
		// Both odd and half, which is just under half a step, come to 0 for a shift of 0.
		a.VPSRAVQ(shift, product, odd)
		a.VPMINUQ(one, shift, half)
		a.VPANDQ(half, odd, odd)
		a.VPSLLVQ(shift, one, half)
		a.VPSUBQ(one, half, half)
		a.VPSRLQ(imm(1), half, half)
		a.VPADDQ(half, product, product)
		a.VPADDQ(odd, product, product)
		a.VPSRAVQ(shift, product, product)
		a.VPADDQ(zero, product, product)
		a.VPMOVSQB(product, c.bytes(dst))
	})
}

// requantizeAVX2 is requantize without a signed shift, a minimum or a saturating store of 64-bit lanes.
func (a *asm) requantizeAVX2() {
	a.begin("requantizeAVX2", "func(dst *int8, acc *int32, factors *struct{}, n int, zero int64)")
	dst, acc, factors, bits := a.arg("dst"), a.arg("acc"), a.arg("factors"), a.GP64()
	product, shift, odd, half := ymm(0), ymm(1), ymm(2), ymm(3)
	next := 4
	splat := func(value operand.Op) reg.Register {
		next++
		a.MOVQ(value, bits)
		a.VMOVQ(bits, xmm(next))
		a.VPBROADCASTQ(xmm(next), ymm(next))
		return ymm(next)
	}
	one, shiftBits, sign, zero := splat(operand.U64(1)), splat(operand.U64(63)), splat(operand.U64(1<<63)), splat(a.arg("zero"))
	lowest, highest := splat(operand.I64(math.MinInt8)), splat(operand.U64(math.MaxInt8))
	firstBytes := splat(operand.U64(0x0800))
	a.eachVector(1, func(c cursor) {
		for part := range 2 {
			a.VMOVDQU(at(factors).Idx(c.index, 8).Offset(32*part), shift)
			a.VPMOVSXDQ(c.floats(acc).Offset(16*part), product)
			a.VPMULDQ(shift, product, product)
			a.VPSRLQ(imm(32), shift, shift)
			a.VPAND(shiftBits, shift, shift)
			a.VPSLLVQ(shift, one, half)
			a.VPSUBQ(one, half, half)
			a.VPSRLVQ(shift, product, odd)
			a.VPAND(half, odd, odd) // which clears it for a shift of 0
			a.VPAND(one, odd, odd)
			a.VPSRLQ(imm(1), half, half)
			a.VPADDQ(half, product, product)
			a.VPADDQ(odd, product, product)
			// Adding 2⁶³ makes the product unsigned, and its share is taken away after the shift.
			a.VPXOR(sign, product, product)
			a.VPSRLVQ(shift, product, product)
			a.VPSRLVQ(shift, sign, half)
			a.VPSUBQ(half, product, product)
			a.VPADDQ(zero, product, product)
			a.VPCMPGTQ(highest, product, odd)
			a.VPBLENDVB(odd, highest, product, product)
			a.VPCMPGTQ(product, lowest, odd)
			a.VPBLENDVB(odd, lowest, product, product)
			a.VPSHUFB(firstBytes, product, product)
			a.VEXTRACTI128(imm(1), product, xmm(1))
			a.VPUNPCKLWD(xmm(1), xmm(0), xmm(0))
			a.VMOVD(xmm(0), c.bytes(dst).Offset(4*part))
		}
	})
}
