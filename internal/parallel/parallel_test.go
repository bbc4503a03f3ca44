package parallel

import (
	"slices"
	"sync/atomic"
	"testing"
)

func TestFor(t *testing.T) {
	for _, n := range []int{0, 1, 2, 1000} {
		calls, busy := make([]int, n), make([]atomic.Bool, Workers())
		For(n, func(worker, index int) {
			if busy[worker].Swap(true) {
				t.Errorf("worker %d ran twice at once", worker)
			}
			calls[index]++
			busy[worker].Store(false)
		})
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("calls per index: %v", calls)
		}
	}
}

func TestChunksCoversEachIndexOnce(t *testing.T) {
	for _, total := range []int{0, 1, 7, 8, 9, 100} {
		calls := make([]int, total)
		Chunks(total, 8, func(_, from, to int) {
			if from%8 != 0 || to != min(from+8, total) {
				t.Errorf("a chunk of %d runs from %d to %d", total, from, to)
			}
			for i := from; i < to; i++ {
				calls[i]++
			}
		})
		if !slices.Equal(calls, slices.Repeat([]int{1}, total)) {
			t.Errorf("calls per index: %v", calls)
		}
	}
}
