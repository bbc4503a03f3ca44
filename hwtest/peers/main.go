// Command peers times boldbox beside other software, on the same inputs and in
// the same run, after checking that their answers agree:
//
//	BOLDBOX_PYTHON=venv/bin/python go run ./hwtest/peers
//
// To add a job, write its two halves (qcnn.go and litert.py are the pattern) and
// list them in jobs below and in JOBS in serve.py.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/boldbox/boldbox/kernel"
)

// A job is a piece of work that both boldbox and a peer can do.
type job struct {
	name    string
	prepare func() contest
}

// A contest is a job with its inputs made.
type contest struct {
	peerJob   string           // a key of JOBS in serve.py
	inputs    any              // sent to the peer's half as JSON
	run       func()           // our half, which is what is timed
	answer    func() []float64 // of the last run
	tolerance float64          // the largest difference that counts as agreement
}

var jobs = []job{
	{"qcnn int8, CC200, batch 1", func() contest { return qcnn(cc200Edges, 1) }},
	{"qcnn int8, CC200, batch 64", func() contest { return qcnn(cc200Edges, 64) }},
}

func main() {
	log.SetFlags(0)
	pattern := flag.String("run", "", "run only the jobs that match this regular expression")
	rounds := flag.Int("rounds", 100, "how many turns each side takes")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, os.Getenv("BOLDBOX_PYTHON"), *pattern, *rounds); err != nil {
		log.Fatal("peers: ", err)
	}
}

func run(ctx context.Context, out io.Writer, python, pattern string, rounds int) error {
	chosen, err := matchingJobs(pattern)
	switch {
	case err != nil:
		return err
	case rounds < 1:
		return errors.New("-rounds must be at least 1")
	case python == "":
		return errors.New("set $BOLDBOX_PYTHON to a Python with numpy and ai-edge-litert")
	}
	rival, err := startPeer(ctx, python)
	if err != nil {
		return err
	}
	defer rival.close()

	fmt.Fprintf(out, "%s/%s, kernel back end %s, one thread each, %d alternating rounds\n\n", runtime.GOOS, runtime.GOARCH, kernel.Backend(), rounds)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Job\tPeer\tOurs, best\tPeer, best\tSpeed-up, best\tSpeed-up, median\tLargest difference")
	for _, j := range chosen {
		r, err := compare(j.prepare(), rival, rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		ours, theirs := r.ours[0], r.theirs[0]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.2f×\t%.2f×\t%g\n", j.name, r.peer, microseconds(ours), microseconds(theirs),
			theirs.Seconds()/ours.Seconds(), r.theirs[rounds/2].Seconds()/r.ours[rounds/2].Seconds(), r.difference)
	}
	return table.Flush()
}

func matchingJobs(pattern string) (chosen []job, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if wanted.MatchString(j.name) {
			chosen = append(chosen, j)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("no job matches %q", pattern)
	}
	return chosen, nil
}

func microseconds(d time.Duration) string { return fmt.Sprintf("%.1f µs", d.Seconds()*1e6) }
