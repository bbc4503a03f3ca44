// Package batch scores many files, for the workstation and the appliance alike.
//
// Call Score, and hand its rows to a CSV. A file that is refused, cannot be
// read, or even makes a reader panic, costs its own rows and no others.
package batch

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

// A Row is the outcome for one scan and one target.
type Row struct {
	// Run is the index of the scan's visit.
	Run int
	// File is the run's name, followed by "#" and the scan's if it has one.
	// Of runs that were pooled, it is the first.
	File string
	// Subject and Session are BIDS labels without "sub-" and "ses-". They are empty if the file does not say.
	Subject, Session string
	// Runs counts the runs behind a result, and is 0 for a refusal.
	Runs int
	// Minutes is their usable length, and MeanMotion their mean framewise
	// displacement in millimetres. Each is 0 if unknown.
	Minutes, MeanMotion float64
	Preparation         connectome.Preparation
	// SHA256 is of the whole of File, and empty if that was not read.
	// With [Options.ChecksumsLater], it is empty until [AddChecksums].
	SHA256   string
	checksum *source.Checksum
	// Pack scored or refused the scan. It is nil if the file suits none of several.
	Pack    *modelpack.Pack
	Refused bool
	// Further is set if an earlier row has this scan's result for another target.
	Further bool
	// Note is the cause of a refusal, or a remark on a result.
	Note   string
	Result modelpack.Result
	Detail *Detail
	// PassedOver lists the visit's files that were not read. Only its first row has them.
	PassedOver []source.PassedOver
	// Energy is nil, and RunJoules 0, unless the caller has measured them.
	// RunJoules is for all the files that were scored together.
	Energy    *Energy
	RunJoules float64
}

// Person names whose scan it is, or else the file.
func (r Row) Person() string {
	if strings.Contains(r.File, "#") { // one of a file's several scans
		return r.File
	}
	return cmp.Or(wording.Person(r.Subject, r.Session), r.File)
}

// readAhead is how many files each core may finish beyond a slow one.
const readAhead = 8

// Options say how to score visits.
type Options struct {
	// Detailed gives each result its Detail.
	Detailed bool
	// EachRun gives a row for each run, and pools none.
	EachRun bool
	// Strategy, if set, chooses among a run's strategies in place of the pack's own.
	Strategy string
	// NoFlags is for a reader who has no command line.
	NoFlags bool
	// ChecksumsLater lets no row wait for its SHA256. Call [AddChecksums] before ctx ends.
	ChecksumsLater bool
	// Progress, if set, is as a [source.Reader]'s, and is called from any goroutine.
	Progress func(run source.Run, stage string, share float64)
}

// Score is [ScoreVisits] for the resting runs among those given. It does not
// say which others it passed over.
func Score(ctx context.Context, packs []*modelpack.Pack, runs []source.Run, detailed bool) iter.Seq[Row] {
	visits, _ := source.Selection{}.Visits(runs)
	return ScoreVisits(ctx, packs, visits, Options{Detailed: detailed})
}

// ScoreVisits yields at least one row for each visit, in order, working on all cores.
// For each target, a visit goes to the pack that accepts most of its scans, the earlier on a tie.
// When ctx ends the rows stop at once, even if a read is blocked.
func ScoreVisits(ctx context.Context, packs []*modelpack.Pack, visits []source.Visit, o Options) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		cores := runtime.GOMAXPROCS(0)
		hashing := o.hashing(len(visits) < cores)
		newChecksum := func() *source.Checksum { return source.NewChecksum(ctx, hashing) } // which may outlast the rows
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		idle := make(chan *worker, cores)
		for range cores {
			idle <- newWorker(packs, o)
		}
		start := func(visit source.Visit) chan []Row {
			done := make(chan []Row, 1)
			go func() {
				w := <-idle
				done <- w.scoreAndHash(ctx, visit, newChecksum)
				idle <- w
			}()
			return done
		}
		var pending []chan []Row
		for i := range visits {
			for len(pending) < cores*readAhead && i+len(pending) < len(visits) {
				pending = append(pending, start(visits[i+len(pending)]))
			}
			var rows []Row
			select {
			case rows = <-pending[0]:
				pending = pending[1:]
			case <-ctx.Done():
			}
			for _, row := range rows {
				row.Run, row.Subject, row.Session = i, visits[i].Subject, visits[i].Session
				if ctx.Err() != nil || !yield(row) {
					return
				}
			}
			if ctx.Err() != nil {
				return
			}
		}
	}
}
