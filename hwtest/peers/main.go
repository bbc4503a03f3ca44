// Command peers times boldbox beside other software, on the same inputs and in
// the same run, after checking that their answers agree:
//
//	go run ./hwtest/peers -abide DIR -raw DIR
//
// It installs the peers on first use. To add a job, write its two halves
// (qcnn.go and dense.py are the pattern) and list it in jobs.go.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

type options struct {
	python, abide, raw, pattern string
	scans                       int
	budget                      time.Duration
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.pattern, "run", "", "run only the jobs that match this regular expression")
	flag.StringVar(&o.abide, "abide", os.Getenv("BOLDBOX_ABIDE"), "a folder that boldbox fetch filled; jobs on real scans are skipped without it")
	flag.StringVar(&o.raw, "raw", os.Getenv("BOLDBOX_RAW"), "a folder of real DICOM exports and tissue maps; jobs on raw scans are skipped without it")
	flag.StringVar(&o.python, "python", "", "a Python that has the peers already")
	flag.DurationVar(&o.budget, "time", 5*time.Second, "how long the sides of a job take turns")
	flag.IntVar(&o.scans, "scans", 0, "use only this many of a cohort's scans, for a quick trial")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, o)
	stop()
	if err != nil {
		log.Fatal("peers: ", err)
	}
}

func run(ctx context.Context, out io.Writer, o options) error {
	chosen, err := matchingJobs(o.pattern)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s/%s, %d cores, kernel back end %s. Times are medians.\n\n", runtime.GOOS, runtime.GOARCH, parallel.Workers(), kernel.Backend())
	writeHeader(out)
	for _, j := range chosen {
		if err := j.measure(ctx, out, o); err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
	}
	return nil
}
