package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
)

// A job is a piece of work that both boldbox and its peers can do.
type job struct {
	name    string
	target  float64 // the speed-up to reach over the fastest peer
	prepare func(context.Context, workshop) (contest, error)
}

// A contest is a job with its inputs made.
type contest struct {
	peers      []string                             // each a Python function, as "module:function"
	needs      *installation                        // that has them, if not the usual one
	inputs     any                                  // sent to each peer as JSON
	allCores   bool                                 // whether run uses them, so that the peers may too
	run        func() error                         // our half, which is what is timed
	items      int                                  // if set, a run does this many, and the time of one is shown
	answer     func() []float64                     // of the last run
	weighed    bool                                 // whether to show each side's peak memory
	tolerance  float64                              // the largest difference that counts as agreement
	difference func(ours, theirs []float64) float64 // if not the largest of any two values
}

func (c contest) threads() int {
	if c.allCores {
		return parallel.Workers()
	}
	return 1
}

// A workshop is where a job finds and makes its inputs.
type workshop struct {
	scratch    string // a folder that lasts as long as the job
	abide, raw string
	scans      int // of a cohort, or 0 for all
}

var errNoScans = errors.New("needs real scans: give -abide")

// real returns a path inside the tree of real scans.
func (w workshop) real(elem ...string) (string, error) {
	path := filepath.Join(append([]string{w.abide}, elem...)...)
	if _, err := os.Stat(path); w.abide == "" || err != nil {
		return "", fmt.Errorf("%w a folder with %s", errNoScans, filepath.Join(elem...))
	}
	return path, nil
}

func (j job) measure(ctx context.Context, out io.Writer, o options) error {
	scratch, err := os.MkdirTemp("", "boldbox-peers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	c, err := j.prepare(ctx, workshop{scratch, o.abide, o.raw, o.scans})
	if errors.Is(err, errNoScans) || errors.Is(err, errNoExports) {
		log.Printf("skipped %q, which %v", j.name, err)
		return nil
	} else if err != nil {
		return err
	}
	if o.python == "" {
		if o.python, err = cmp.Or(c.needs, &usualPeers).install(ctx); err != nil {
			return err
		}
	}
	r, err := compare(ctx, c, o.python, o.budget)
	if err == nil {
		writeRows(out, j, c.threads(), r)
	}
	return err
}

func matchingJobs(pattern string) (chosen []job, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	chosen = slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !wanted.MatchString(j.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no job matches %q", pattern)
	}
	return chosen, nil
}
