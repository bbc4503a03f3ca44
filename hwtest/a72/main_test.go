package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

const listing = `
0000000000001000 <example.org/kernel.sumSIMD.abi0>:
    1000:      	mov	x2, #4
    1004:      	fmla	v0.4s, v1.4s, v2.4s
    1008:      	subs	x2, x2, #1
    100c:      	b.ne	0x1004 <example.org/kernel.sumSIMD.abi0+0x4>
    1010:      	ret

0000000000001020 <main.main>:
    1020:      	bl	0x1000 <example.org/kernel.sumSIMD.abi0>
    1024:      	b	0x1020 <main.main>
`

const marks = `
0000000000002000 <main.mark>:
    2000:      	ret
0000000000002010 <main.stage>:
    2010:      	ret
0000000000002020 <example.org/parallel.beginLoop>:
    2020:      	ret
0000000000002030 <example.org/parallel.beginItem>:
    2030:      	ret
0000000000002040 <example.org/parallel.endLoop>:
    2040:      	ret
0000000000002050 <crypto/sha256.block>:
    2050:      	ret
`

// In units of 0x100000 instructions: one of main, then a loop of five items of two each, and three of SHA-256.
const pluginLog = `m 0 0 2000
s 100000 40 1020
w 1004 3 1004 3
m 100000 40 2010
m 100000 40 2020
m 100000 40 2030
s 200000 80 1004
m 300000 80 2030
m 500000 80 2030
m 700000 80 2030
m 900000 80 2030
m b00000 80 2040
s e00000 80 2050
m e00000 80 2000
s f00000 c0 1020
`

func TestALoopsItemsAreDealtToFourCores(t *testing.T) {
	const unit = 0x100000
	code := parseListing(listing + marks)
	traced, err := parseTrace(strings.NewReader(pluginLog), code)
	if err != nil {
		t.Fatal(err)
	}
	if windows := traced.chooseWindows(code); len(windows) != 1 || len(windows[0]) != 6 {
		t.Errorf("got the windows %v", windows)
	}
	traced.stages = []string{"summing"}
	s := replay(code, traced, func(function string) float64 {
		return map[string]float64{"main.main": 1, "kernel.sumSIMD": 2, "sha256.block": 1}[function]
	})
	if got := *s.functions["kernel.sumSIMD"]; got != (cost{instructions: 10 * unit, vector: 10 * unit, cycles: 20 * unit, bytes: 64}) || s.total.instructions != 14*unit {
		t.Errorf("got %+v of %+v", got, s.total)
	}
	// Five items take two rounds.
	want := []stage{{"finding the run", span{unit, unit}, unit, 64}, {"summing", span{20 * unit, 8 * unit}, 0, 64}}
	if !slices.EqualFunc(s.stages, want, func(a *stage, b stage) bool { return *a == b }) || s.checksum != 3*unit {
		t.Errorf("got %+v, %+v and a checksum of %v", s.stages[0], s.stages[1], s.checksum)
	}
	if _, err := parseTrace(strings.NewReader(pluginLog[:100]), code); err == nil {
		t.Error("a trace that was cut short passed")
	}
}

func TestLoopsInsideLoopsShareTheCores(t *testing.T) {
	inner := spread(slices.Repeat([]span{{1e9, 1e9}}, cores))
	if alone := spread([]span{inner}); alone != inner || inner.elapsed != 1e9+wakingCycles {
		t.Errorf("%+v alone became %+v", inner, alone)
	}
	if got := spread([]span{inner, inner, inner}); got.elapsed != 3e9 {
		t.Errorf("three of them take %+v", got)
	}
}

func TestALoopThatWaitsOnItselfIsOverItsLimit(t *testing.T) {
	need.Tool(t, "llvm-mca")
	loops := parseListing(listing).innerLoops()
	if len(loops) != 1 || len(loops[0]) != 3 {
		t.Fatalf("got the loops %v", loops)
	}
	timings, err := model(t.Context(), loops, 500)
	if err != nil {
		t.Fatal(err)
	}
	// One 128-bit FMLA takes both vector pipelines for a cycle, and four to accumulate.
	if got := timings[0]; got.busiest != "vector" && got.busiest != "branch" || math.Abs(got.pipelineLimit-1) > 0.01 || got.cycles < 3.9 {
		t.Errorf("got %+v", got)
	}
}

func TestTheKernelsLoopsAreFound(t *testing.T) {
	need.Tool(t, "llvm-mca")
	var out strings.Builder
	if err := run(t.Context(), &out, "", 0, nil); err != nil || !strings.Contains(out.String(), "`kernel.floatTileSIMD`") {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
