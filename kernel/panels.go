package kernel

import "github.com/boldbox/boldbox/internal/parallel"

// spareBlocks holds packing buffers between products. A sync.Pool would drop
// them at garbage collections, and scoring would then allocate.
var spareBlocks = make(chan *[blockSize]float32, 4*parallel.Workers())

func borrowBlock() *[blockSize]float32 {
	select {
	case block := <-spareBlocks:
		return block
	default:
		return new([blockSize]float32)
	}
}

func returnBlock(block *[blockSize]float32) {
	select {
	case spareBlocks <- block:
	default:
	}
}

// pack lays b out as panels of panelWidth columns, each contiguous. It pads the
// last with zeros, because stale denormal values would slow the tile down.
func (k *backend) pack(panels []float32, b Matrix) {
	width := k.panelWidth
	if whole := b.Cols / width * width; whole < b.Cols {
		clear(panels[whole*b.Rows:][:width*b.Rows])
	}
	if b.Transposed {
		for j := 0; j < b.Cols; j += width {
			k.transpose(panels[j*b.Rows:], width, b.Data[j*b.Stride:], b.Stride, min(width, b.Cols-j), b.Rows)
		}
		return
	}
	// A few rows at a time, so that the prefetcher can follow each of them.
	const band = 8
	for p := 0; p < b.Rows; p += band {
		for j := 0; j < b.Cols; j += width {
			k.copyRows(panels[j*b.Rows+p*width:], width, b.Data[p*b.Stride+j:], b.Stride, min(band, b.Rows-p), min(width, b.Cols-j))
		}
	}
}

func (k *backend) copyRows(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	const run = 16
	j := 0
	for ; k.simd && j+run <= cols; j += run {
		copyRunsSIMD(&dst[j], dstStride, &src[j], srcStride, rows)
	}
	for i := 0; j < cols && i < rows; i++ {
		copy(dst[i*dstStride+j:], src[i*srcStride+j:][:cols-j])
	}
}
