package x86

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (a *asm) find() {
	a.begin("findSIMD", "func(places *uint16, text *byte, n int, mark uint64) int")
	places, text, n := a.arg("places"), a.arg("text"), a.arg("n")
	start, found, mask, next, scratch := a.GP64(), a.GP64(), a.GP64(), a.GP64(), a.GP64()
	a.VMOVQ(a.arg("mark"), xmm(1))
	a.VPBROADCASTB(xmm(1), ymm(1))
	a.XORQ(start, start)
	a.XORQ(found, found)
	a.while(n, 1, 64, func() {
		for half, bits := range []reg.GPVirtual{mask, scratch} {
			a.VPCMPEQB(at(text).Idx(start, 1).Offset(32*half), ymm(1), ymm(0))
			a.VPMOVMSKB(ymm(0), bits.As32())
		}
		a.SHLQ(imm(32), scratch)
		a.ORQ(scratch, mask)
		a.LEAQ(at(places).Idx(found, 2), next)
		a.POPCNTQ(mask, scratch)
		a.ADDQ(scratch, found)
		more := a.label("more")
		a.mark(more)
		for i := range 8 {
			a.TZCNTQ(mask, scratch)
			a.ADDQ(start, scratch)
			a.MOVW(scratch.As16(), at(next).Offset(2*i))
			a.LEAQ(at(mask).Offset(-1), scratch)
			a.ANDQ(scratch, mask)
		}
		a.LEAQ(at(next).Offset(16), next)
		a.JNZ(more)
		a.ADDQ(imm(64), start)
	})
	a.Store(found, a.ReturnIndex(0))
}

// pattern returns a vector in read-only memory that repeats the words.
func (a *asm) pattern(name string, words ...uint64) operand.Mem {
	return a.table(name, 4, func(i int) operand.Constant { return operand.U64(words[i%len(words)]) })
}

// decimals gives each of four numbers a 64-bit lane of two vectors: one for the
// characters after its point, and one for those before it, nearest first.
func (a *asm) decimals() {
	const eachByte = 0x0101010101010101
	reverse := a.pattern("decimalReverse", 0x8000010203040506, 0x8008090a0b0c0d0e)
	zeros, nines := a.pattern("decimalZeros", '0'*eachByte), a.pattern("decimalNines", 9*eachByte)
	minus, one := a.pattern("decimalMinus", '-'*eachByte), a.pattern("decimalOne", 1)
	a.begin("decimalsSIMD", "func(dst *float64, text *byte, points *uint16, n int, ends uint64) int")
	dst, text, points, n := a.arg("dst"), a.arg("text"), a.arg("points"), a.arg("n")
	whole, fraction, negative, ended, length := ymm(0), ymm(1), ymm(2), ymm(3), ymm(4)
	digit, carried, ends, total, zero := ymm(5), ymm(6), ymm(7), ymm(8), ymm(9)
	a.VPBROADCASTQ(a.argAddress("ends"), ends)
	a.zero(8)
	a.zero(9)
	// leadingDigits keeps those of each lane, and sets a 1 in stop if the mark follows them.
	leadingDigits := func(lanes reg.Register, mark operand.Op, stop reg.Register) {
		a.VPCMPEQB(mark, lanes, stop)
		a.VPSUBB(zeros, lanes, lanes)
		a.VPMINUB(nines, lanes, digit)
		a.VPCMPEQB(lanes, digit, digit)
		a.VPADDQ(one, digit, carried) // The carry stops at the first byte that is no digit.
		a.VPAND(carried, stop, stop)
		a.VPANDN(stop, digit, stop)
		a.VPANDN(digit, carried, digit)
		a.VPAND(digit, lanes, lanes)
		a.VPSUBB(digit, length, length)
	}
	a.countDown(n, 4, func() {
		for i := range 4 {
			point := a.GP64()
			a.MOVWQZX(at(points).Offset(2*i), point)
			if window := at(text).Idx(point, 1); i < 2 {
				a.VMOVDQU(window, xmm(2+i))
			} else {
				a.VINSERTI128(imm(1), window, ymm(i), ymm(i))
			}
		}
		a.VPUNPCKLQDQ(ymm(3), ymm(2), whole)
		a.VPUNPCKHQDQ(ymm(3), ymm(2), fraction)
		a.VPSHUFB(reverse, whole, whole)
		a.VPADDQ(one, zero, length) // the point
		leadingDigits(whole, minus, negative)
		leadingDigits(fraction, ends, ended)
		a.VPADDB(negative, length, length)
		a.VPADDB(ended, length, length)
		a.VPCMPEQQ(zero, ended, ended)
		a.VPANDN(length, ended, length)
		a.VPSADBW(zero, length, length)
		a.VPADDQ(length, total, total)

		a.mergeDigits()
		a.VPSADBW(zero, negative, negative)
		a.VPSLLQ(imm(63), negative, negative)
		a.VORPD(negative, whole, whole)
		a.VMOVUPD(whole, at(dst))
		a.ADDQ(imm(32), dst)
		a.ADDQ(imm(8), points)
	})
	a.VEXTRACTI128(imm(1), total, xmm(0))
	a.VPADDQ(xmm(8), xmm(0), xmm(0))
	a.VPSRLDQ(imm(8), xmm(0), xmm(1))
	a.VPADDQ(xmm(1), xmm(0), xmm(0))
	a.VMOVQ(xmm(0), n)
	a.Store(n, a.ReturnIndex(0))
}

// mergeDigits turns the digits in vectors 0 and 1 into magnitudes in vector 0.
func (a *asm) mergeDigits() {
	const eachPair, eachQuad = 0x0001000100010001, 0x0000000100000001
	whole, fraction, unit := ymm(0), ymm(1), a.pattern("decimalUnit", math.Float64bits(1e8))
	a.VPMADDUBSW(a.pattern("decimalTensUp", (10<<8|1)*eachPair), whole, whole)
	a.VPMADDUBSW(a.pattern("decimalTensDown", (1<<8|10)*eachPair), fraction, fraction)
	a.VPMADDWD(a.pattern("decimalHundredsUp", (100<<16|1)*eachQuad), whole, whole)
	a.VPMADDWD(a.pattern("decimalHundredsDown", (1<<16|100)*eachQuad), fraction, fraction)
	a.VPACKUSDW(fraction, whole, whole)
	a.VPMADDWD(a.pattern("decimalMyriads", (10000<<16|1)*eachQuad, (1<<16|10000)*eachQuad), whole, whole)
	a.VPERMQ(imm(0b11_01_10_00), whole, whole)
	a.VEXTRACTI128(imm(1), whole, xmm(1))
	a.VCVTDQ2PD(xmm(0), whole)
	a.VCVTDQ2PD(xmm(1), fraction)
	a.VFMADD132PD(unit, fraction, whole)
	a.VDIVPD(unit, whole, whole)
}
