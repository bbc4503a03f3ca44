package x86

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

func (a *asm) moments(suffix string) {
	a.begin("moments"+suffix, "func(lanes *[5][4]float32, x, centre, y *float32, n int)")
	lanes, x, centre, y := a.arg("lanes"), a.arg("x"), a.arg("centre"), a.arg("y")
	const sums = 5
	left, right, magnitude := a.vec(2*sums), a.vec(2*sums+1), a.vec(2*sums+2)
	a.splatConstant(math.MaxInt32, magnitude)
	a.zeroEach(0, 2*sums)
	a.withAndWithout(centre, func(centred bool) {
		a.eachVector(2, func(c cursor) {
			a.VMOVUPS(c.floats(x), left)
			a.VMOVUPS(c.floats(y), right)
			second, partner := right, right
			if centred {
				second, partner = a.vec(2*sums+3), a.vec(2*sums+4)
				a.VMOVUPS(c.floats(centre), partner)
				a.VSUBPS(partner, left, second)
				a.VANDPS(magnitude, second, left)
			}
			first := sums * c.slot
			a.VADDPS(left, a.vec(first), a.vec(first))
			a.VADDPS(second, a.vec(first+1), a.vec(first+1))
			a.VFMADD231PS(left, left, a.vec(first+2))
			a.VFMADD231PS(second, partner, a.vec(first+3))
			a.VFMADD231PS(left, right, a.vec(first+4))
		})
		for i := range sums {
			a.VADDPS(a.vec(sums+i), a.vec(i), a.vec(i))
			a.foldHalves(a.VADDPS, i, sums+i)
			a.VEXTRACTF128(imm(1), ymm(i), xmm(sums+i))
			a.VADDPS(xmm(sums+i), xmm(i), xmm(i))
			a.VMOVUPS(xmm(i), at(lanes).Offset(16*i))
		}
	})
}

func (a *asm) raise() {
	a.begin("raiseSIMD", "func(greatest, winners, values *int32, n int, row int32)")
	greatest, winners, values := a.arg("greatest"), a.arg("winners"), a.arg("values")
	value, best, winner, row := ymm(0), ymm(1), ymm(2), ymm(3)
	a.splat("row", row)
	a.eachVector(2, func(c cursor) {
		a.VMOVDQU(c.floats(values), value)
		a.VMOVDQU(c.floats(greatest), best)
		// Rows come in order, so the latest to win is also the highest.
		a.VPCMPGTD(best, value, winner)
		a.VPAND(row, winner, winner)
		a.VPMAXSD(c.floats(winners), winner, winner)
		a.VPMAXSD(value, best, best)
		a.VMOVDQU(winner, c.floats(winners))
		a.VMOVDQU(best, c.floats(greatest))
	})
}

// maxPool goes down the rows with each vector of columns, which stays in registers.
func (a *asm) maxPool() {
	a.begin("maxPoolWide", "func(greatest, winners, values *int32, n, stride, rows int)")
	greatest, winners, values, stride := a.arg("greatest"), a.arg("winners"), a.arg("values"), a.byteStride("stride")
	const row, one, value, best, winner = 0, 1, 2, 4, 8
	a.splatConstant(1, zmm(one))
	columns := a.arg("n")
	for _, vectors := range []int{4, 3, 2, 1} {
		a.countDown(columns, 16*vectors, func() {
			a.zero(row)
			for v := range vectors {
				a.VMOVDQU64(at(values).Offset(64*v), zmm(best+v))
				a.zero(winner + v)
			}
			next := a.rows(values, nil, 1)
			a.repeat(a.arg("rows"), func() {
				for v := range vectors {
					a.VMOVDQU64(next.row(0).Offset(64*v), zmm(value))
					a.VPCMPGTD(zmm(best+v), zmm(value), reg.K1)
					a.VPMAXSD(zmm(value), zmm(best+v), zmm(best+v))
					a.VMOVDQA32(zmm(row), reg.K1, zmm(winner+v))
				}
				a.VPADDD(zmm(one), zmm(row), zmm(row))
				a.advance(stride, next)
			})
			for v := range vectors {
				a.VMOVDQU64(zmm(best+v), at(greatest).Offset(64*v))
				a.VMOVDQU64(zmm(winner+v), at(winners).Offset(64*v))
			}
			for _, pointer := range []reg.Register{greatest, winners, values} {
				a.ADDQ(imm32(64*vectors), pointer)
			}
		})
	}
}
