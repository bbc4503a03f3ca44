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

const qemuLog = `IN: main.main
0x00001020:  97fffff8  bl       #0x1000

Trace 0: 0x7f00 [0/0000000000001020/1/2] main.main
Trace 0: 0x7f00 [0/0000000000002000/1/2] main.mark
Trace 0: 0x7f00 [0/0000000000001020/1/2] main.main
----------------
IN: sumSIMD
0x00001004:  4e22cc20  fmla     v0.4s, v1.4s, v2.4s
0x00001008:  f1000442  subs     x2, x2, #1
0x0000100c:  54ffffc1  b.ne     #0x1004

Trace 0: 0x7f00 [0/0000000000001004/1/2] sumSIMD
Trace 0: 0x7f00 [0/0000000000001004/1/2] sumSIMD
Trace 0: 0x7f00 [0/0000000000002000/1/2] main.mark
Trace 0: 0x7f00 [0/0000000000001020/1/2] main.main
`

func TestOnlyWhatLiesBetweenTheMarksIsCounted(t *testing.T) {
	executed, err := parseTrace(strings.NewReader(qemuLog))
	if want := []block{{0x1020, 1}, {0x1004, 3}, {0x1004, 3}}; err != nil || !slices.Equal(executed, want) {
		t.Fatalf("got %v and %v, want %v", executed, err, want)
	}
	costs, total := countInstructions(parseListing(listing), executed)
	if got := *costs["kernel.sumSIMD"]; got != (cost{instructions: 6, vector: 2}) || total.instructions != 7 {
		t.Errorf("got %+v of %+v", got, total)
	}
	if _, err := parseTrace(strings.NewReader(qemuLog[:200])); err == nil {
		t.Error("a trace that was cut short passed")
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
	if err := run(t.Context(), &out, "", nil); err != nil || !strings.Contains(out.String(), "`kernel.floatTileSIMD`") {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
