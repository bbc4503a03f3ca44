// Package x86 describes the kernel's AVX2 and AVX-512 loops with avo. Call
// Generate for the assembly. Operands are in Go's order, destination last.
//
// Vector registers are numbered by hand, since the tiles need nearly all of
// them and some instructions reach only the first sixteen.
package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// Generate returns the text of simd_amd64.s.
func Generate() ([]byte, error) {
	a := &asm{Context: build.NewContext()}
	a.ConstraintExpr("!noasm")
	a.emit(a.int8StripAVX2, a.int8StripVNNI, a.packPanelsVNNI, a.int8PanelsVNNI)
	a.atBothWidths(a.floatTile)
	a.emit(a.transpose, a.copyRuns)
	a.emit(a.combineRows, a.missing, a.addPresent, a.addDistances, a.standardize, a.cosines)
	a.emit(a.find, a.decimals)
	a.emit(a.argMaxSum, a.bestPartner)
	a.emit(a.dequantize, a.fromHalves, a.fromPixels)
	a.atBothWidths(a.quantize, a.toSingles, a.moments)
	a.emit(a.raise, a.maxPool, a.requantize, a.requantizeAVX2, a.int8Blocks, a.int8BlocksVNNI)
	a.emit(a.multiplyOnly, a.multiplyOnlyVNNI)
	a.atBothWidths(a.readOnly)
	a.emit(a.dot, a.axpy, a.scale, a.maxAbs, a.adam)
	a.emit(a.updateAndApply, a.decay)
	a.emit(a.locate, a.blendValues, a.blendSlopes)
	a.emit(a.multiply, a.zeroMissing, a.inverseHypot, a.gramTile)
	file, err := a.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "kernel/internal/asmgen"}).Print(file)
}

type asm struct {
	*build.Context
	labels int
	wide   bool // whether vec and eachVector are AVX-512's
}

// emit writes each function, and the return that ends it.
func (a *asm) emit(functions ...func()) {
	for _, function := range functions {
		function()
		a.finish()
	}
}

// atBothWidths emits each loop for AVX2 and for AVX-512, and hands it the end of its name.
func (a *asm) atBothWidths(loops ...func(suffix string)) {
	for _, loop := range loops {
		a.emit(func() { loop("SIMD") })
		a.wide = true
		a.emit(func() { loop("Wide") })
		a.wide = false
	}
}

func (a *asm) vec(n int) reg.Register {
	if a.wide {
		return zmm(n)
	}
	return ymm(n)
}

// width counts the four-byte values of a vec.
func (a *asm) width() int { return int(a.vec(0).Size()) / 4 }

// foldHalves combines the halves of a wide vector into the lower one, by way of spare.
func (a *asm) foldHalves(combine func(...operand.Op), vector, spare int) {
	if a.wide {
		a.VEXTRACTF64X4(imm(1), zmm(vector), ymm(spare))
		combine(ymm(spare), ymm(vector), ymm(vector))
	}
}

func xmm(n int) reg.Register { return reg.Vector.Lookup(reg.Index(n), reg.S128) }
func ymm(n int) reg.Register { return reg.Vector.Lookup(reg.Index(n), reg.S256) }
func zmm(n int) reg.Register { return reg.Vector.Lookup(reg.Index(n), reg.S512) }

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }
func imm(n int) operand.Constant       { return operand.Imm(uint64(n)) }
func imm32(n int) operand.Constant     { return operand.U32(n) }

func (a *asm) begin(name, signature string) {
	a.labels = 0
	a.Function(name)
	a.Attributes(attr.NOSPLIT)
	a.SignatureExpr(signature)
}

// table lays out count values in read-only memory.
func (a *asm) table(name string, count int, value func(i int) operand.Constant) operand.Mem {
	memory := a.StaticGlobal(name)
	a.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range count {
		a.AppendDatum(value(i))
	}
	return memory
}

func (a *asm) finish() {
	a.VZEROUPPER()
	a.RET()
}

// label returns a name that is new to the function.
func (a *asm) label(stem string) operand.LabelRef {
	a.labels++
	return operand.LabelRef(fmt.Sprintf("%s_%d", stem, a.labels))
}

func (a *asm) mark(label operand.LabelRef) { a.Label(string(label)) }

// countDown runs body once for each whole step that it can take from left.
func (a *asm) countDown(left reg.Register, step int, body func()) { a.while(left, step, step, body) }

// while runs body, and takes step from value, as long as value is at least limit.
func (a *asm) while(value reg.Register, limit, step int, body func()) {
	loop, done := a.label("loop"), a.label("done")
	a.CMPQ(value, imm32(limit))
	a.JL(done)
	a.mark(loop)
	body()
	a.SUBQ(imm(step), value)
	a.CMPQ(value, imm32(limit))
	a.JGE(loop)
	a.mark(done)
}

// repeat runs body count times, counting down. count must be positive.
func (a *asm) repeat(count reg.Register, body func()) {
	loop := a.label("loop")
	a.mark(loop)
	body()
	a.DECQ(count)
	a.JNZ(loop)
}

// byRows ends a function with one body for each number of rows.
func (a *asm) byRows(counts []int, body func(rows int)) {
	actual := a.arg("rows")
	for i, rows := range counts {
		other := a.label("fewer_rows")
		if i < len(counts)-1 {
			a.CMPQ(actual, imm(rows))
			a.JNE(other)
		}
		a.Commentf("Rows: %d.", rows)
		body(rows)
		if i < len(counts)-1 {
			a.finish()
			a.mark(other)
		}
	}
}

func (a *asm) arg(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }

// byteStride loads a stride that is counted in four-byte values.
func (a *asm) byteStride(name string) reg.Register {
	stride := a.arg(name)
	a.SHLQ(imm(2), stride)
	return stride
}

func (a *asm) argAddress(name string) operand.Mem {
	param, err := a.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return param.Addr
}

// splat fills a vector with a four-byte argument.
func (a *asm) splat(name string, dst reg.Register) { a.splatBits(a.argAddress(name), dst) }

func (a *asm) splatConstant(value uint32, dst reg.Register) { a.splatBits(operand.U32(value), dst) }

// splatBits overwrites vector 0 on the way.
func (a *asm) splatBits(source operand.Op, dst reg.Register) {
	bits := a.GP32()
	a.MOVL(source, bits)
	a.VMOVD(bits, xmm(0))
	a.VPBROADCASTD(xmm(0), dst)
}

func (a *asm) zero(n int) { a.VXORPS(xmm(n), xmm(n), xmm(n)) }

// zeroEach clears count vectors, from first on.
func (a *asm) zeroEach(first, count int) {
	for i := range count {
		a.zero(first + i)
	}
}

// rows addresses evenly spaced rows with one pointer for every three.
type rows struct {
	pointers []reg.Register
	stride   reg.Register
}

func (a *asm) rows(first, stride reg.Register, count int) rows {
	r := rows{stride: stride}
	for i := 0; i < count; i += 3 {
		pointer := a.GP64()
		if i == 0 {
			a.MOVQ(first, pointer)
		} else {
			a.LEAQ(r.row(i-1), pointer)
			a.ADDQ(stride, pointer)
		}
		r.pointers = append(r.pointers, pointer)
	}
	return r
}

func (r rows) row(i int) operand.Mem {
	if i%3 == 0 {
		return at(r.pointers[i/3])
	}
	return at(r.pointers[i/3]).Idx(r.stride, uint8(i%3))
}

func (a *asm) advance(step operand.Op, all ...rows) {
	for _, r := range all {
		for _, pointer := range r.pointers {
			a.ADDQ(step, pointer)
		}
	}
}
