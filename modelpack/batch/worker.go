package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
)

// A worker scores one run at a time, and keeps its buffers between runs.
type worker struct {
	packs     []*modelpack.Pack
	scorers   map[*modelpack.Pack]*modelpack.Scorer // made on first use
	reader    source.Reader
	spareCore bool // whether there is a core with no run of its own
	detailed  bool
}

// An attempt is what one pack made of a run. It has at least one row.
type attempt struct {
	rows           []Row
	read, accepted int // scans
}

func (a attempt) beats(other attempt) bool {
	return a.accepted > other.accepted || a.accepted == other.accepted && a.read > other.read
}

func newWorker(packs []*modelpack.Pack, spareCore, detailed bool) *worker {
	return &worker{packs: packs, scorers: map[*modelpack.Pack]*modelpack.Scorer{}, spareCore: spareCore, detailed: detailed}
}

// score gives a result for each target that has a pack on the run's atlas. A
// file that no pack accepts is refused once.
func (w *worker) score(ctx context.Context, run source.Run) []Row {
	var refusals []Row
	var best []attempt // one for each target
	checksum := &source.Checksum{Background: w.spareCore}
	for _, pack := range w.packs {
		i := slices.IndexFunc(best, func(a attempt) bool { return a.rows[0].Pack.Target.Is(pack.Target) })
		if i >= 0 && best[i].accepted == len(best[i].rows) {
			continue
		}
		a := w.try(ctx, pack, run, checksum)
		if refusals = append(refusals, a.rows[0]); i < 0 {
			best = append(best, a)
		} else if a.beats(best[i]) {
			best[i] = a
		}
	}
	best = slices.DeleteFunc(best, func(a attempt) bool { return a.read == 0 && len(refusals) > 1 })
	switch {
	case len(best) == 0:
		return []Row{refusedByAll(run, refusals)}
	case len(best) == 1 || !slices.ContainsFunc(best, func(a attempt) bool { return a.accepted > 0 }):
		return best[0].rows
	}
	return joinTargets(best)
}

// joinTargets lists the rows of several targets, and makes each refusal say which it is for.
func joinTargets(attempts []attempt) (rows []Row) {
	scored := map[string]bool{}
	for _, a := range attempts {
		for _, row := range a.rows {
			if row.Refused {
				row.Note = "for " + row.Pack.Target.Name() + ": " + row.Note
			} else {
				row.Further, scored[row.File] = scored[row.File], true
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// refusedByAll gives the cause once if the packs agree on it, else each pack's.
func refusedByAll(run source.Run, refusals []Row) Row {
	row := Row{File: run.Name, Refused: true, Note: "there is no model pack"}
	var causes []string
	for _, refusal := range refusals {
		row.SHA256, row.Note = refusal.SHA256, refusal.Note
		causes = append(causes, refusal.Pack.Name+": "+refusal.Note)
	}
	if slices.ContainsFunc(refusals, func(refusal Row) bool { return refusal.Note != row.Note }) {
		row.Note = "suits no pack (" + strings.Join(causes, "; ") + ")"
	}
	return row
}

func (w *worker) try(ctx context.Context, pack *modelpack.Pack, run source.Run, checksum *source.Checksum) (a attempt) {
	refuse := func(note string) attempt {
		return attempt{rows: []Row{{File: run.Name, Pack: pack, Refused: true, Note: note}}}
	}
	defer func() {
		if cause := recover(); cause != nil {
			*w = *newWorker(w.packs, w.spareCore, w.detailed) // the buffers may be in any state
			a = refuse(fmt.Sprint("a fault in boldbox stopped this file; please report it: ", cause))
		}
	}()
	w.reader.Atlas, w.reader.Strategy, w.reader.Checksum = pack.Atlas, pack.MeasuredOn().Strategy, checksum
	for scan, err := range w.reader.Scans(ctx, run) {
		if errors.Is(err, source.ErrIncomplete) {
			return refuse(err.Error())
		}
		row := Row{File: run.Name, Pack: pack}
		if scan != nil && scan.Name != "" {
			row.File += "#" + scan.Name
		}
		if err == nil {
			a.read++
			err = w.scoreScan(&row, scan)
		}
		if err != nil {
			row.Refused, row.Note = true, err.Error()
		} else {
			a.accepted++
		}
		a.rows = append(a.rows, row)
	}
	for i := range a.rows {
		a.rows[i].SHA256 = checksum.String()
	}
	return a
}

func (w *worker) scoreScan(row *Row, scan *connectome.Scan) (err error) {
	if w.scorers[row.Pack] == nil {
		w.scorers[row.Pack] = row.Pack.NewScorer()
	}
	scorer := w.scorers[row.Pack]
	if row.Result, err = scorer.Score(scan); err != nil {
		return err
	}
	row.Note, row.Result.EmptyRegions = joinNotes(scan.Notes, row.Pack.Note(row.Result)), slices.Clone(row.Result.EmptyRegions)
	row.Runs, row.Minutes, row.MeanMotion, row.Preparation = 1, scan.Minutes, scan.MeanMotion, scan.Preparation
	if w.detailed {
		row.Detail = newDetail(scorer)
		row.Detail.Motion = slices.Clone(scan.Motion)
	}
	return nil
}

func joinNotes(notes []string, more ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Concat(notes, more), func(note string) bool { return note == "" }), "; ")
}
