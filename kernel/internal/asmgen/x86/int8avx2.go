package x86

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx2Tile holds what the loops of int8StripAVX2 share.
type avx2Tile struct {
	*asm
	tailMask operand.Mem
}

// Vector registers of the tile.
const tileMask, tileProducts, tileOnes, tileSigns, tileMagnitudes, tileSums = 0, 1, 3, 4, 5, 8

const (
	// A record is 32 inputs of a row, as magnitudes and signs.
	recordSize = 2 * 32
	// The frame holds the kernel's int8Rows, each as long as its int8Depth and minInputs together.
	splitRows, longestSplit = 16, 2048 + 32
)

// int8StripAVX2 multiplies |x| by w with the sign of x. VPMADDUBSW saturates,
// but two such products fit 16 bits, so the sums are exact.
//
// It flips a weight's bits where x is negative, since VPSIGNB would compete with
// the multiplications for their pipelines. That gives -w-1, so a row's sums start
// from the total magnitude of its negative inputs.
func (a *asm) int8StripAVX2() {
	halves := []operand.U64{0, 1<<64 - 1}
	t := avx2Tile{a, a.table("tailMask", 8, func(i int) operand.Constant { return halves[i/4] })}
	a.begin("int8StripSIMD", int8Signature)
	a.Attributes(0) // Its frame needs a check of the stack.
	a.splatConstant(0x00010001, ymm(tileOnes))
	a.byRows([]int{splitRows, 1}, func(height int) {
		if height == splitRows {
			t.manyRows()
		} else {
			t.oneRow()
		}
	})
}

// addProducts adds to sum the products of unsigned and signed bytes, and overwrites those.
func (a *asm) addProducts(sum, unsigned, signed, ones reg.Register) {
	a.VPMADDUBSW(signed, unsigned, signed)
	a.VPMADDWD(ones, signed, signed)
	a.VPADDD(signed, sum, sum)
}

func ymms(first, count int) (vectors []reg.Register) {
	for i := range count {
		vectors = append(vectors, ymm(first+i))
	}
	return vectors
}

// walk calls step for each 32 inputs. The last step rereads some, which its load masks.
func (t avx2Tile) walk(step func(load func(from, to operand.Op)), moving ...rows) {
	t.int8Walk(32, func() { step(t.VMOVDQU) }, func(left reg.Register) {
		table := t.GP64()
		t.LEAQ(t.tailMask, table)
		t.VMOVDQU(at(table).Idx(left, 1), ymm(tileMask))
		t.SUBQ(imm(32), left)
		t.advance(left, moving...)
		step(func(from, to operand.Op) { t.VPAND(from, ymm(tileMask), to) })
	}, moving...)
}

// oneRow is bound by reading the weights, so it can split its row again for each tile.
func (t avx2Tile) oneRow() {
	const start, nothing = 6, 7
	signs, magnitudes := ymm(tileSigns), ymm(tileMagnitudes)
	walk := func(step func(), w ...rows) {
		x := t.rows(t.arg("x"), nil, 1)
		t.walk(func(load func(from, to operand.Op)) {
			load(x.row(0), signs)
			t.VPABSB(signs, magnitudes)
			t.VPCMPGTB(signs, ymm(nothing), signs)
			step()
		}, append(w, x)...)
	}
	t.zero(start)
	t.zero(nothing)
	walk(func() { t.addProducts(ymm(start), magnitudes, signs, ymm(tileOnes)) })
	t.eachWidth([]int{8, 4, 2, 1}, func(acc, first, wStride reg.Register, width int) {
		w, sums := t.rows(first, wStride, width), ymms(tileSums, width)
		for _, sum := range sums {
			t.VPSUBD(ymm(start), ymm(nothing), sum)
		}
		walk(func() { t.multiply(sums, w) }, w)
		t.store(acc, sums)
	})
}

// multiply takes 32 weights of each output against the magnitudes and signs.
func (t avx2Tile) multiply(sums []reg.Register, w rows) {
	for o, sum := range sums {
		t.VPXOR(w.row(o), ymm(tileSigns), ymm(tileProducts))
		t.addProducts(sum, ymm(tileMagnitudes), ymm(tileProducts), ymm(tileOnes))
	}
}

func (t avx2Tile) store(acc reg.Register, sums []reg.Register) {
	for o := 0; o < len(sums); o += 4 {
		t.addSums(at(acc).Offset(4*o), sums[o:min(o+4, len(sums))])
	}
}

// manyRows splits its rows once, and keeps eight outputs' weights in the
// first-level cache while they go by.
func (t avx2Tile) manyRows() {
	frame := t.GP64()
	t.LEAQ(t.AllocLocal(recordSize*(1+splitRows*(1+longestSplit/32))).Offset(recordSize-1), frame)
	t.ANDQ(operand.I8(-recordSize), frame)
	t.split(frame)
	t.eachWidth([]int{8, 4, 2, 1}, func(acc, first, wStride reg.Register, width int) {
		out, sums := t.GP64(), ymms(tileSums, width)
		t.MOVQ(acc, out)
		t.eachSplitRow(frame, func(record reg.Register) {
			w := t.rows(first, wStride, width)
			t.ADDQ(imm(recordSize), record)
			for _, sum := range sums {
				t.VMOVDQA(at(record).Offset(-recordSize), sum)
			}
			step := func() {
				t.VMOVDQA(at(record), ymm(tileMagnitudes))
				t.VMOVDQA(at(record).Offset(32), ymm(tileSigns))
				t.ADDQ(imm(recordSize), record)
				t.multiply(sums, w)
			}
			t.int8Walk(32, step, func(left reg.Register) {
				t.SUBQ(imm(32), left)
				t.advance(left, w)
				step()
			}, w)
			t.store(out, sums)
			t.ADDQ(t.byteStride("accStride"), out)
		})
	})
}

// eachSplitRow runs body, which steps past the records of one row, for every row.
func (t avx2Tile) eachSplitRow(frame reg.Register, body func(record reg.Register)) {
	record := t.GP64()
	t.MOVQ(frame, record)
	t.repeat(t.arg("rows"), func() { body(record) })
}

// split writes for each row the vector that its sums start from, and then its records.
func (t avx2Tile) split(frame reg.Register) {
	signs, magnitudes, total, nothing := ymm(tileSigns), ymm(tileMagnitudes), ymm(tileSums), ymm(tileSums+1)
	first, start := t.arg("x"), t.GP64()
	t.zero(tileSums + 1)
	t.eachSplitRow(frame, func(record reg.Register) {
		x := t.rows(first, nil, 1)
		t.MOVQ(record, start)
		t.ADDQ(imm(recordSize), record)
		t.zero(tileSums)
		t.walk(func(load func(from, to operand.Op)) {
			load(x.row(0), signs)
			t.VPABSB(signs, magnitudes)
			t.VPCMPGTB(signs, nothing, signs)
			t.VMOVDQA(magnitudes, at(record))
			t.VMOVDQA(signs, at(record).Offset(32))
			t.ADDQ(imm(recordSize), record)
			t.addProducts(total, magnitudes, signs, ymm(tileOnes))
		}, x)
		t.VPSUBD(total, nothing, total)
		t.VMOVDQA(total, at(start))
		t.ADDQ(t.arg("xStride"), first)
	})
}
