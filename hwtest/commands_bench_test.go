//go:build linux

package hwtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/trainer/simulate"
)

// BenchmarkCommands times the built program, start-up included, on simulated
// scans that are in the page cache: .1D files of several atlases, and then each form of input.
func BenchmarkCommands(b *testing.B) {
	for _, size := range []struct {
		regions, subjects int
		batches           []int
	}{
		{200, cmp.Or(*crowd, 1000), []int{1, 1000, 10_000}},
		{116, 100, []int{100}},
		{161, 100, []int{100}},
		{392, 100, []int{100}},
		{1000, 40, []int{10}},
	} {
		b.Run(fmt.Sprint("regions=", size.regions), func(b *testing.B) {
			w, cohort, pack := builtWorkstation(b), b.TempDir(), filepath.Join(b.TempDir(), "simulated.pack")
			must(b, simulate.New(simulate.Config{Subjects: size.subjects, Regions: size.regions}).Write(cohort))
			labels, subjects := filepath.Join(cohort, simulate.Table), fmt.Sprint("/scans=", size.subjects)
			train := []string{"train", cohort, "--labels", labels, "-o", pack}
			w.measure(b, "train"+subjects, nil, train...)
			w.measure(b, "evaluate"+subjects, nil, "evaluate", cohort, "--labels", labels, "--folds", "10")
			if _, err := os.Stat(pack); err != nil { // -bench has left training out
				w.run(b, train...)
			}
			for _, n := range size.batches {
				w.measureBatch(b, pack, cohort, n)
			}
		})
	}
	b.Run("forms", benchmarkForms)
}

// measureBatch takes n of a cohort's scans, and repeats them if it has too few.
func (w workstation) measureBatch(b *testing.B, pack, cohort string, n int) {
	scans, err := filepath.Glob(filepath.Join(cohort, "*.1D"))
	must(b, err)
	stick, output, count := b.TempDir(), b.TempDir(), fmt.Sprint("/scans=", n)
	for i, name := range numbered(n) {
		must(b, os.Link(scans[i%len(scans)], filepath.Join(stick, name)))
	}
	vectors := filepath.Join(output, "vectors")
	w.measure(b, "score"+count, nil, "score", pack, stick)
	w.measure(b, "features"+count, []string{vectors}, "features", pack, stick, "-o", vectors)
	w.measureStick(b, "stick"+count, pack, stick)
}

func (w workstation) measureStick(b *testing.B, name, pack, stick string) {
	w.measure(b, name, []string{filepath.Join(stick, "boldbox-results")},
		"appliance", "--once", "--pack", pack, "--stick", stick, "--screen", filepath.Join(b.TempDir(), "screen.png"))
}

// measure benchmarks one command, and removes its outputs after each run. GNU
// time starts it, since Linux would add this process's memory to a child's peak.
func (w workstation) measure(b *testing.B, name string, outputs []string, args ...string) {
	b.Run(name, func(b *testing.B) {
		timer, usage := need.Tool(b, "time"), filepath.Join(b.TempDir(), "usage")
		var processor, peak float64
		for b.Loop() {
			plain := w.command(b, args...)
			cmd := exec.CommandContext(b.Context(), timer, append([]string{"-o", usage, "-f", "%M"}, plain.Args...)...)
			cmd.Env = plain.Env
			if output, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("boldbox %s: %v\n%s", args[0], err, output[max(0, len(output)-2000):])
			}
			b.StopTimer()
			text, err := os.ReadFile(usage)
			must(b, err)
			var kib float64
			_, err = fmt.Sscan(string(text), &kib)
			must(b, err)
			peak = max(peak, kib/1024)
			processor += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			for _, output := range outputs {
				must(b, os.RemoveAll(output))
			}
			b.StartTimer()
		}
		reportSeconds(b)
		b.ReportMetric(processor/float64(b.N), "cpu-s/op")
		b.ReportMetric(peak, "peak-MiB")
	})
}
