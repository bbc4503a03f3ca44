package nn

import (
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// keptShare is one block in this many.
const keptShare = 4

// Prune zeroes three quarters of the first dense layer's blocks, if the
// architecture asks for that. The groups of outputs take the blocks in turn, so
// every input is still heard, and the kept weights grow to stand for the rest.
// Training then passes over the zeros. Pruning again changes nothing.
func (n *Net) Prune() {
	if !n.pruned {
		return
	}
	w := n.layers[0].weights
	w.sparse, n.stale = true, true
	var lost float32
	for output := range w.outputs {
		for start := 0; start < w.inputs; start += kernel.BlockInputs {
			if block := w.row(output)[start:min(start+kernel.BlockInputs, w.inputs)]; !w.keeps(output, start) {
				lost = max(lost, kernel.MaxAbs(block))
				clear(block)
			}
		}
	}
	if lost > 0 {
		kernel.Scale(w.values, keptShare)
	}
}

func (w *weights) keeps(output, input int) bool {
	return (output/kernel.BlockOutputs+input/kernel.BlockInputs)%keptShare == 0
}

// keptRuns lists, in buffer, an output's unpruned columns within a span that starts a block.
func (w *weights) keptRuns(buffer []kernel.Run, output, from, to int) []kernel.Run {
	runs := buffer[:0]
	if !w.sparse {
		return append(runs, kernel.Run{From: from, To: to})
	}
	for start := from; start < to; start += kernel.BlockInputs {
		if w.keeps(output, start) {
			runs = append(runs, kernel.Run{From: start, To: min(start+kernel.BlockInputs, to)})
		}
	}
	return runs
}

// appendRuns appends those columns of each row.
func appendRuns(dst, rows []int8, width int, runs []kernel.Run) []int8 {
	for row := range slices.Chunk(rows, width) {
		for _, run := range runs {
			dst = append(dst, row[run.From:run.To]...)
		}
	}
	return dst
}
