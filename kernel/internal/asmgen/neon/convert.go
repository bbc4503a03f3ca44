package neon

// withAndWithout ends a function with one body for a centre and one for nil.
func (a *asm) withAndWithout(centre gpr, body func(centred bool)) {
	plain := a.label("no_centre")
	a.line("CBZ %v, %s", centre, plain)
	body(true)
	a.line("RET")
	a.mark(plain)
	body(false)
}

func (a *asm) quantize() {
	a.begin("quantizeSIMD", 44, "dst", "src", "centre", "n")
	const dst, src, centre, n gpr = 0, 1, 2, 3
	const inverseScale, zeroPoint, lowest = 16, 17, 18
	a.splat("inverseScale+32", inverseScale, "S4")
	a.splat("zero+36", zeroPoint, "H8")
	a.splat("lowest+40", lowest, "B8")
	a.withAndWithout(centre, func(centred bool) {
		a.repeat(n, 8, func() {
			a.loadPair(0, src)
			if centred {
				a.loadPair(2, centre)
				a.both(fsub, 0, 0, 2)
			}
			a.both(fmul, 0, 0, inverseScale)
			a.both(fcvtns, 0, 0) // It saturates, and turns NaN into 0.
			a.op(sqxtn, 0, 0)
			a.op(sqxtn2, 0, 1)
			a.op(sqadd, 0, 0, zeroPoint)
			a.op(sqxtnB, 0, 0)
			a.op(smaxByte, 0, 0, lowest)
			a.line("FMOVD.P F0, 8(%v)", dst)
		})
	})
}

func (a *asm) dequantize() {
	a.begin("dequantizeSIMD", 32, "dst", "src", "n")
	const dst, src, n gpr = 0, 1, 2
	const scale, zeroPoint = 16, 17
	a.splat("scale+24", scale, "S4")
	a.splat("zero+28", zeroPoint, "B8")
	a.repeat(n, 8, func() {
		a.line("FMOVD.P 8(%v), F2", src)
		a.op(ssubl, 2, 2, zeroPoint)
		a.op(sxtl, 0, 2)
		a.op(sxtl2, 1, 2)
		a.both(scvtf, 0, 0)
		a.both(fmul, 0, 0, scale)
		a.storePair(0, dst)
	})
}

func (a *asm) toSingles() {
	a.begin("toSinglesSIMD", 28, "dst", "src", "n")
	const dst, src, n gpr = 0, 1, 2
	a.both(zero, 0)
	a.repeat(n, 8, func() {
		for half := range 2 {
			a.loadPair(4+2*half, src)
			a.op(narrowLow, 2+half, 4+2*half)
			a.op(narrowHigh, 2+half, 5+2*half)
		}
		a.storePair(2, dst)
		a.both(fabs, 2, 2)
		a.both(umax, 0, 0, 2)
	})
	a.op(umax, 0, 0, 1)
	a.op(umaxv, 0, 0)
	a.line("FMOVS F0, ret+24(FP)")
}

func (a *asm) fromPixels() {
	var (
		flip         = opcode{"eor v%d.16b, v%d.16b, v%d.16b", 0x6e201c00}
		subtractLow  = opcode{"usubl v%d.4s, v%d.4h, v%d.4h", 0x2e602000}
		subtractHigh = opcode{"usubl2 v%d.4s, v%d.8h, v%d.8h", 0x6e602000}
	)
	a.begin("fromPixelsSIMD", 40, "dst", "src", "n")
	const dst, src, n gpr = 0, 1, 2
	const mask, sign, slope, intercept = 16, 17, 18, 19
	a.splat("mask+24", mask, "H8")
	a.splat("sign+28", sign, "H8")
	a.splat("slope+32", slope, "S4")
	a.splat("intercept+36", intercept, "S4")
	a.repeat(n, 8, func() {
		a.line("FMOVQ (%v), F2", src)
		a.line("ADD $16, %v", src)
		a.op(and, 2, 2, mask)
		a.op(flip, 2, 2, sign)
		a.op(subtractLow, 0, 2, sign)
		a.op(subtractHigh, 1, 2, sign)
		a.both(scvtf, 0, 0)
		a.both(fmul, 0, 0, slope)
		a.both(fadd, 0, 0, intercept)
		a.storePair(0, dst)
	})
}

func (a *asm) fromHalves() {
	a.begin("fromHalvesSIMD", 24, "dst", "src", "n")
	const dst, src, n gpr = 0, 1, 2
	a.repeat(n, 8, func() {
		a.line("FMOVQ.P 16(%v), F2", src)
		a.op(opcode{"fcvtl v%d.4s, v%d.4h", 0x0e217800}, 0, 2)
		a.op(opcode{"fcvtl2 v%d.4s, v%d.8h", 0x4e217800}, 1, 2)
		a.storePair(0, dst)
	})
}
