package x86

// multiplyOnly does the multiplications of 256 products a pass.
func (a *asm) multiplyOnly() {
	a.begin("multiplyOnlySIMD", "func(passes int)")
	a.splatConstant(0x01020304, ymm(15))
	a.repeat(a.arg("passes"), func() {
		for i := range 8 {
			a.VPMADDUBSW(ymm(15), ymm(15), ymm(i))
			a.VPMADDWD(ymm(15), ymm(15), ymm(i))
		}
	})
}

// multiplyOnlyVNNI does those of 1,024, in enough sums to hide their latency.
func (a *asm) multiplyOnlyVNNI() {
	a.begin("multiplyOnlyWide", "func(passes int)")
	a.splatConstant(0x01020304, zmm(16))
	a.repeat(a.arg("passes"), func() {
		for i := range 16 {
			a.VPDPBUSD(zmm(16), zmm(16), zmm(i))
		}
	})
}

// readOnly reads four streams, which keeps more requests in flight than one.
func (a *asm) readOnly(suffix string) {
	a.begin("readOnly"+suffix, "func(data *int8, quarter int)")
	streams, left := a.rows(a.arg("data"), a.arg("quarter"), 4), a.arg("quarter")
	a.countDown(left, 64, func() {
		for stream := range 4 {
			for offset := 0; offset < 64; offset += 4 * a.width() {
				a.VMOVUPS(streams.row(stream).Offset(offset), a.vec(stream))
			}
		}
		a.advance(imm(64), streams)
	})
}
