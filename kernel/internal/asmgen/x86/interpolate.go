package x86

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

// cellRow is the distance in bytes between the rows of the kernel's cells.
const cellRow = 4 * 128

func (a *asm) locate() {
	a.begin("locateSIMD", "func(first *int32, past, x, y, z *float32, a *byte, n int)")
	const position, clamped, cell, lowest, magnitude = 0, 1, 2, 3, 4
	const row, last, reach, lastCell, step = 8, 12, 13, 14, 15
	const notAtMost = 6 // true of NaN too
	first, past, fields := a.arg("first"), a.arg("past"), a.arg("a")
	point := []reg.Register{a.arg("x"), a.arg("y"), a.arg("z")}
	for i := range 8 {
		a.VBROADCASTSS(at(fields).Offset(4*i), ymm(row+i))
	}
	a.splatConstant(math.MaxInt32, ymm(magnitude))
	a.zero(lowest)
	a.eachVector(2, func(c cursor) {
		a.VMOVAPS(ymm(row+3), ymm(position))
		for i, coordinate := range point {
			a.VFMADD231PS(c.floats(coordinate), ymm(row+i), ymm(position))
		}
		a.VMAXPS(ymm(lowest), ymm(position), ymm(clamped)) // It turns NaN into its first operand.
		a.VMINPS(ymm(last), ymm(clamped), ymm(clamped))
		a.VSUBPS(ymm(clamped), ymm(position), ymm(position))
		a.VANDPS(ymm(magnitude), ymm(position), ymm(position))
		a.VCMPPS(imm(notAtMost), ymm(reach), ymm(position), ymm(position))
		a.VORPS(ymm(clamped), ymm(position), ymm(position)) // All bits set make a NaN.
		a.VCVTTPS2DQ(ymm(clamped), ymm(cell))
		a.VPMINSD(ymm(lastCell), ymm(cell), ymm(cell))
		a.VCVTDQ2PS(ymm(cell), ymm(clamped))
		a.VSUBPS(ymm(clamped), ymm(position), ymm(position))
		a.VMOVUPS(ymm(position), c.floats(past))
		a.VPMULLD(ymm(step), ymm(cell), ymm(cell))
		a.VPADDD(c.floats(first), ymm(cell), ymm(cell))
		a.VMOVDQU(ymm(cell), c.floats(first))
	})
}

func (a *asm) blendValues() { a.blend("blendCellSIMD", false) }
func (a *asm) blendSlopes() { a.blend("blendSlopesSIMD", true) }

// blend loads each cell as four edges of two voxels. Plain loads beat the gather
// instructions, which are slow on AMD's processors and on Intel's patched ones.
func (a *asm) blend(name string, slopes bool) {
	a.begin(name, "func(dst *float32, stride int, c *byte, data *float32, row, plane, n int)")
	const left, right, x, y, z, spare = 0, 4, 8, 9, 10, 11
	dst, stride, cells, count := a.arg("dst"), a.byteStride("stride"), a.arg("c"), a.arg("n")
	edges := []reg.Register{a.arg("data"), a.byteStride("row"), a.byteStride("plane"), a.GP64()}
	a.ADDQ(edges[0], edges[1])
	a.LEAQ(at(edges[1]).Idx(edges[2], 1), edges[3])
	a.ADDQ(edges[0], edges[2])
	// lerp leaves the blend in from, and the difference in to.
	lerp := func(from, to, share int) {
		a.VSUBPS(ymm(from), ymm(to), ymm(to))
		a.VFMADD231PS(ymm(to), ymm(share), ymm(from))
	}
	a.countDown(count, 8, func() {
		for pair := range 4 {
			one, other := a.GP64(), a.GP64()
			a.MOVLQSX(at(cells).Offset(8*pair), one)
			a.MOVLQSX(at(cells).Offset(8*pair+4), other)
			for e, edge := range edges {
				whole, half := 4*(pair%2)+e, spare
				if pair < 2 {
					half = whole
				}
				a.VMOVSD(at(edge).Idx(one, 4), xmm(half))
				a.VMOVHPS(at(edge).Idx(other, 4), xmm(half), xmm(half))
				if pair >= 2 {
					a.VINSERTF128(imm(1), xmm(half), ymm(whole), ymm(whole))
				}
			}
		}
		for i := range 3 {
			a.VMOVUPS(at(cells).Offset(cellRow*(1+i)), ymm(x+i))
		}
		for e := range edges {
			a.VSHUFPS(imm(0b11_01_11_01), ymm(right+e), ymm(left+e), ymm(spare))
			a.VSHUFPS(imm(0b10_00_10_00), ymm(right+e), ymm(left+e), ymm(left+e))
			a.VSUBPS(ymm(left+e), ymm(spare), ymm(right+e))
			a.VFMADD231PS(ymm(right+e), ymm(x), ymm(left+e))
		}
		across := func(first int) {
			lerp(first, first+1, y)
			lerp(first+2, first+3, y)
			lerp(first, first+2, z)
		}
		across(left)
		a.VMOVUPS(ymm(left), at(dst))
		if slopes {
			across(right)
			lerp(left+1, left+3, z)
			second := a.GP64()
			a.LEAQ(at(dst).Idx(stride, 1), second)
			for i, slope := range []int{right, left + 1, left + 2} {
				a.VMOVUPS(ymm(slope), rows{[]reg.Register{second}, stride}.row(i))
			}
		}
		a.ADDQ(imm(32), dst)
		a.ADDQ(imm(32), cells)
	})
}
