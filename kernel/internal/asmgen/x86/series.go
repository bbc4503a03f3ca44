package x86

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// combineRows keeps up to eight vectors of dst in registers while it goes down the rows.
func (a *asm) combineRows() {
	a.begin("combineSIMD", "func(dst, weights, src *float32, stride, rows, n int)")
	dst, src, stride, left, factor := a.arg("dst"), a.arg("src"), a.byteStride("stride"), a.arg("n"), ymm(8)
	for _, vectors := range []int{8, 4, 2, 1} {
		a.countDown(left, 8*vectors, func() {
			weight, row := a.arg("weights"), a.GP64()
			a.MOVQ(src, row)
			a.zeroEach(0, vectors)
			a.repeat(a.arg("rows"), func() {
				a.VBROADCASTSS(at(weight), factor)
				for v := range vectors {
					a.VFMADD231PS(at(row).Offset(32*v), factor, ymm(v))
				}
				a.ADDQ(imm(4), weight)
				a.ADDQ(stride, row)
			})
			for v := range vectors {
				a.VMOVUPS(ymm(v), at(dst).Offset(32*v))
			}
			a.ADDQ(imm32(32*vectors), dst)
			a.ADDQ(imm32(32*vectors), src)
		})
	}
}

// A quartet is the place of four values in a loop over arrays.
type quartet struct {
	cursor
	half int
}

func (q quartet) wide(base reg.Register) operand.Mem {
	return at(base).Idx(q.index, 8).Offset(64*q.slot + 32*q.half)
}

// eachQuartet runs body with four float64 of x in vector 0, and in vector 1 a
// mask of those that are not NaN.
func (a *asm) eachQuartet(body func(q quartet, value, present reg.Register)) {
	x := a.arg("x")
	a.eachVector(2, func(c cursor) {
		for half := range 2 {
			q := quartet{c, half}
			a.VMOVUPD(q.wide(x), ymm(0))
			a.VCMPPD(imm(ordered), ymm(0), ymm(0), ymm(1))
			body(q, ymm(0), ymm(1))
		}
	})
}

func (a *asm) missing() {
	a.begin("missingSIMD", "func(x *float64, n int) uint32")
	all, lanes := ymm(2), a.GP32()
	a.VPCMPEQD(all, all, all)
	a.eachQuartet(func(_ quartet, _, present reg.Register) { a.VANDPD(present, all, all) })
	a.VMOVMSKPD(all, lanes)
	a.XORL(imm32(0b1111), lanes)
	a.Store(lanes, a.ReturnIndex(0))
}

func (a *asm) addPresent() {
	a.begin("addPresentSIMD", "func(sums *float64, counts *int64, x *float64, n int)")
	sums, counts, count := a.arg("sums"), a.arg("counts"), ymm(2)
	a.eachQuartet(func(q quartet, value, present reg.Register) {
		a.VANDPD(present, value, value)
		a.VADDPD(q.wide(sums), value, value)
		a.VMOVUPD(value, q.wide(sums))
		a.VMOVDQU(q.wide(counts), count)
		a.VPSUBQ(present, count, count) // A mask is −1.
		a.VMOVDQU(count, q.wide(counts))
	})
}

func (a *asm) addDistances() {
	a.begin("addDistancesSIMD", "func(sums, x, mean *float64, n int)")
	sums, mean := a.arg("sums"), a.arg("mean")
	a.eachQuartet(func(q quartet, value, present reg.Register) {
		a.VSUBPD(q.wide(mean), value, value)
		a.VPSRLQ(imm(1), present, present) // So the mask clears the sign too.
		a.VANDPD(present, value, value)
		a.VADDPD(q.wide(sums), value, value)
		a.VMOVUPD(value, q.wide(sums))
	})
}

func (a *asm) standardize() {
	a.begin("standardizeSIMD", "func(dst *float32, x, mean, weight *float64, n int)")
	dst, mean, weight := a.arg("dst"), a.arg("mean"), a.arg("weight")
	a.eachQuartet(func(q quartet, value, present reg.Register) {
		a.VSUBPD(q.wide(mean), value, value)
		a.VMULPD(q.wide(weight), value, value)
		a.VANDPD(present, value, value)
		a.VCVTPD2PSY(value, xmm(0))
		a.VMOVUPS(xmm(0), q.floats(dst).Offset(16*q.half))
	})
}

func (a *asm) cosines() {
	a.begin("cosinesSIMD", "func(dst, dots, others *float32, n int, own float32)")
	dst, dots, others := a.arg("dst"), a.arg("dots"), a.arg("others")
	own, floor, ceiling := ymm(1), ymm(2), ymm(3)
	a.splat("own", own)
	a.splatConstant(math.Float32bits(-1), floor)
	a.splatConstant(math.Float32bits(1), ceiling)
	a.eachVector(2, func(c cursor) {
		a.VMULPS(c.floats(dots), own, ymm(0))
		a.VMULPS(c.floats(others), ymm(0), ymm(0))
		a.VMAXPS(ymm(0), floor, ymm(0)) // In this order they keep a NaN.
		a.VMINPS(ymm(0), ceiling, ymm(0))
		a.VMOVUPS(ymm(0), c.floats(dst))
	})
}
