package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
)

const (
	// The model is slow, so it sees a few windows of a long trace. A window
	// is long enough that filling the pipelines adds about 1%.
	windows, windowLength = 150, 3000
	clock                 = 1.5e9
	leastShare            = 0.01 // of the cycles, for a function to be listed
)

type cost struct{ instructions, vector, cycles, serial, bytes float64 }

func reportScan(ctx context.Context, out io.Writer, code program, t *trace) error {
	sample := t.chooseWindows(code)
	timings, err := model(ctx, sample, 1)
	if err != nil {
		return err
	}
	s := replay(code, t, ratesOf(sample, timings))
	fmt.Fprintln(out, "| Function | Million instructions | Vector | On one core at 1.5 GHz | Of that, outside parallel loops | To and from memory |\n|---|---|---|---|---|---|")
	write := func(name string, c *cost) {
		fmt.Fprintf(out, "| %s | %.1f | %.0f%% | %.2f ms | %.0f%% | %.1f MB |\n",
			name, c.instructions/1e6, 100*c.vector/c.instructions, 1e3*c.cycles/clock, 100*c.serial/c.cycles, c.bytes/1e6)
	}
	for _, name := range slices.SortedFunc(maps.Keys(s.functions), func(a, b string) int { return cmp.Compare(s.functions[b].cycles, s.functions[a].cycles) }) {
		if s.functions[name].cycles >= leastShare*s.total.cycles {
			write("`"+name+"`", s.functions[name])
		}
	}
	if write("All", &s.total); len(s.stages) > 1 {
		s.writeStages(out)
	}
	return nil
}

// chooseWindows returns some that are evenly spaced by the instructions executed.
func (t *trace) chooseWindows(code program) (sample [][]instruction) {
	before := make([]float64, len(t.events)+1)
	for i, e := range t.events {
		before[i+1] = before[i] + e.instructions
	}
	for _, w := range t.windows {
		if before[w.event+1] >= before[len(t.events)]*float64(len(sample))/windows {
			var run []instruction
			for _, b := range w.blocks {
				run = append(run, code.run(b.start, b.length)...)
			}
			sample = append(sample, run)
		}
	}
	return sample
}

// ratesOf gives a function the cycles an instruction of the windows that it was seen in, or else their mean.
func ratesOf(sample [][]instruction, timings []timing) func(function string) float64 {
	const all = ""
	cycles, seen := map[string]float64{}, map[string]float64{}
	for w, window := range sample {
		for _, i := range window {
			for _, name := range []string{i.function, all} {
				cycles[name] += timings[w].cycles / float64(len(window))
				seen[name]++
			}
		}
	}
	return func(function string) float64 {
		if seen[function] == 0 {
			function = all
		}
		return cycles[function] / seen[function]
	}
}
