package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	cores     = 4
	bandwidth = 5e9 // bytes a second, which the cores share
	// Waking a sleeping core for a loop is allowed 20 µs.
	wakingCycles = 20e-6 * clock
)

// markedFor stands in for parallel.For in the guest. It does the items in turn, between marks.
const markedFor = `
//go:noinline
func beginLoop() {}

//go:noinline
func beginItem() {}

//go:noinline
func endLoop() {}

func For(n int, work func(worker, index int)) {
	beginLoop()
	for index := range n {
		beginItem()
		work(index%workers, index)
	}
	endLoop()
}
`

// writeOverlay makes a file for go build's -overlay, which puts markedFor into the source at that path.
func writeOverlay(overlay, path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, after, found := strings.Cut(string(source), "\nfunc For(")
	if !found {
		return fmt.Errorf("%s has no func For", path)
	}
	list, err := json.Marshal(map[string]map[string]string{"Replace": {path: overlay + ".go"}})
	return errors.Join(err, os.WriteFile(overlay, list, 0o600), os.WriteFile(overlay+".go", []byte(before+"\nfunc unmarkedFor("+after+markedFor), 0o600))
}

// A span is some work's cycles on one core, and those from its start to its end on all.
type span struct{ work, elapsed float64 }

// spread gives each item in turn to the core that is free first, as parallel.For does.
// Items that have loops of their own still share the same cores.
func spread(items []span) (loop span) {
	var busy [cores]float64
	if len(items) > 1 {
		busy = [cores]float64{0, wakingCycles, wakingCycles, wakingCycles}
	}
	for _, item := range items {
		busy[slices.Index(busy[:], slices.Min(busy[:]))] += item.elapsed
		loop.work += item.work
	}
	loop.elapsed = max(slices.Max(busy[:]), loop.work/cores)
	return loop
}

type stage struct {
	name string
	span
	serial, bytes float64
}

// A schedule is a trace laid out on the Pi's cores.
type schedule struct {
	functions map[string]*cost
	total     cost
	stages    []*stage
	// checksum is SHA-256's cycles, which are in no stage, since a core takes it beside them.
	checksum float64

	loops [][]span // the items so far of each loop that is under way
}

func replay(code program, t *trace, rate func(function string) float64) *schedule {
	s := &schedule{functions: map[string]*cost{}, stages: []*stage{{name: "finding the run"}}}
	var running instruction
	for _, e := range t.events {
		if !e.isMark {
			running = code[e.address]
		}
		if s.charge(running, e, e.instructions*rate(running.function)); !e.isMark {
			continue
		}
		switch last := len(s.loops) - 1; code[e.address].function {
		case stageMark:
			s.stages = append(s.stages, &stage{name: t.stages[len(s.stages)-1]})
		case loopMark:
			s.loops = append(s.loops, nil)
		case itemMark:
			s.loops[last] = append(s.loops[last], span{})
		case endMark:
			loop := spread(s.loops[last])
			s.loops = s.loops[:last]
			s.advance(loop)
		}
	}
	return s
}

func (s *schedule) charge(running instruction, e event, cycles float64) {
	own, now := cost{instructions: e.instructions, cycles: cycles, bytes: e.bytes}, s.stages[len(s.stages)-1]
	if running.isVector() {
		own.vector = e.instructions
	}
	if len(s.loops) == 0 {
		own.serial = cycles
	}
	if now.bytes += e.bytes; strings.HasPrefix(running.function, "sha256.") {
		s.checksum += cycles
	} else {
		now.serial += own.serial
		s.advance(span{cycles, cycles})
	}
	if s.functions[running.function] == nil {
		s.functions[running.function] = new(cost)
	}
	for _, c := range []*cost{s.functions[running.function], &s.total} {
		*c = cost{c.instructions + own.instructions, c.vector + own.vector, c.cycles + own.cycles, c.serial + own.serial, c.bytes + own.bytes}
	}
}

// advance adds to the innermost item that is under way, or else to the stage.
func (s *schedule) advance(by span) {
	to := &s.stages[len(s.stages)-1].span
	for _, items := range s.loops {
		if len(items) > 0 {
			to = &items[len(items)-1]
		}
	}
	to.work, to.elapsed = to.work+by.work, to.elapsed+by.elapsed
}

func (s *schedule) writeStages(out io.Writer) {
	fmt.Fprintln(out, "\n| Stage | On one core | Of that, outside parallel loops | On four | Memory at 5 GB/s | On four, with memory |\n|---|---|---|---|---|---|")
	write := func(st *stage) {
		fmt.Fprintf(out, "| %s | %.2f s | %.2f s | %.2f s | %.2f s | %.2f s |\n",
			st.name, st.work/clock, st.serial/clock, st.elapsed/clock, st.bytes/bandwidth, st.elapsed/clock+st.bytes/bandwidth)
	}
	all := stage{name: "All"}
	for _, st := range append(s.stages, &stage{name: "SHA-256, beside the others", span: span{s.checksum, s.checksum / cores}}) {
		write(st)
		all.work, all.elapsed, all.serial, all.bytes = all.work+st.work, all.elapsed+st.elapsed, all.serial+st.serial, all.bytes+st.bytes
	}
	all.elapsed = max(all.elapsed, s.checksum) // one sum cannot be shared out
	write(&all)
}
