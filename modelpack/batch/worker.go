package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/shortlist"
	"github.com/boldbox/boldbox/modelpack"
)

// A worker scores one visit at a time, and keeps its buffers between them.
type worker struct {
	packs   []*modelpack.Pack
	scorers map[*modelpack.Pack]*modelpack.Scorer // made on first use
	reader  source.Reader
	Options
}

// An attempt is what one pack made of a visit. It has at least one row.
type attempt struct {
	rows           []Row
	read, accepted int // scans
	passed         []source.PassedOver
}

func (a attempt) beats(other attempt) bool {
	return a.accepted > other.accepted || a.accepted == other.accepted && a.read > other.read
}

func newWorker(packs []*modelpack.Pack, o Options) *worker {
	return &worker{packs: packs, scorers: map[*modelpack.Pack]*modelpack.Scorer{}, Options: o}
}

// score gives a result for each target that has a pack on the run's atlas. A
// file that no pack accepts is refused once.
func (w *worker) score(ctx context.Context, visit source.Visit, checksumOf func(source.Run) *source.Checksum) []Row {
	var refusals []Row
	var best []attempt // one for each target
	for _, pack := range w.packs {
		i := slices.IndexFunc(best, func(a attempt) bool { return a.rows[0].Pack.Target.Is(pack.Target) })
		if i >= 0 && best[i].accepted == len(best[i].rows) {
			continue
		}
		a := w.tryVisit(ctx, pack, visit, checksumOf)
		if refusals = append(refusals, a.rows[0]); i < 0 {
			best = append(best, a)
		} else if a.beats(best[i]) {
			best[i] = a
		}
	}
	best = slices.DeleteFunc(best, func(a attempt) bool { return a.read == 0 && len(refusals) > 1 })
	var rows []Row
	switch {
	case len(best) == 0:
		return []Row{refusedByAll(visit.Files[0], refusals)}
	case len(best) == 1 || !slices.ContainsFunc(best, func(a attempt) bool { return a.accepted > 0 }):
		rows, best = best[0].rows, best[:1]
	default:
		rows = joinTargets(best)
	}
	rows[0].PassedOver = passedByAll(best)
	return rows
}

// joinTargets lists the rows of several targets, and makes each refusal say which it is for.
func joinTargets(attempts []attempt) (rows []Row) {
	scored := map[string]bool{} // two packs may take two forms of one visit
	for _, a := range attempts {
		for _, row := range a.rows {
			if row.Refused {
				row.Note = "for " + row.Pack.Target.Name() + ": " + row.Note
			} else {
				scan := row.File
				if len(a.rows) == 1 {
					scan = ""
				}
				row.Further, scored[scan] = scored[scan], true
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
		row.File, row.checksum, row.Note = refusal.File, refusal.checksum, refusal.Note
		causes = append(causes, refusal.Pack.Name+": "+refusal.Note)
	}
	if slices.ContainsFunc(refusals, func(refusal Row) bool { return refusal.Note != row.Note }) {
		row.Note = "suits no pack (" + shortlist.Join(causes, "; ") + ")"
	}
	return row
}

func (w *worker) try(ctx context.Context, pack *modelpack.Pack, run source.Run, checksum *source.Checksum) (a attempt) {
	refuse := func(note string) attempt {
		return attempt{rows: []Row{{File: run.Name, Pack: pack, Refused: true, Note: note}}}
	}
	defer func() {
		if cause := recover(); cause != nil {
			*w = *newWorker(w.packs, w.Options) // the buffers may be in any state
			a = refuse(fmt.Sprint("a fault in boldbox stopped this file; please report it: ", cause))
		}
	}()
	w.reader.Atlas, w.reader.Strategy, w.reader.Checksum = pack.Atlas, pack.MeasuredOn().Strategy, checksum
	w.reader.Progress = w.Progress
	var alone []runResult
	run.Vet = func(part source.Run, scan *connectome.Scan) error {
		result, err := w.scorer(pack).Score(scan)
		if err == nil {
			alone = append(alone, runResult{part.Label(), result.Probability, result.Call})
		}
		return err
	}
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
			row.Note = joinNotes(disagreement(alone), row.Note)
		}
		if w.NoFlags {
			row.Note = source.WithoutFlags(row.Note)
		}
		a.rows = append(a.rows, row)
	}
	if checksum.Whole() {
		for i := range a.rows {
			a.rows[i].checksum = checksum
		}
	}
	return a
}

func (w *worker) scorer(pack *modelpack.Pack) *modelpack.Scorer {
	if w.scorers[pack] == nil {
		w.scorers[pack] = pack.NewScorer()
	}
	return w.scorers[pack]
}

func (w *worker) scoreScan(row *Row, scan *connectome.Scan) (err error) {
	scorer := w.scorer(row.Pack)
	if row.Result, err = scorer.Score(scan); err != nil {
		return err
	}
	row.Note, row.Result.EmptyRegions = joinNotes(slices.Concat([]string{shortlist.Join(scan.LeftOut, "; ")}, scan.Notes), row.Pack.Note(row.Result)), slices.Clone(row.Result.EmptyRegions)
	row.Runs, row.Minutes, row.MeanMotion, row.Preparation = max(scan.Runs, 1), scan.Minutes, scan.MeanMotion, scan.Preparation
	if w.Detailed {
		row.Detail = newDetail(scorer)
		row.Detail.Motion, row.Detail.Registration = slices.Clone(scan.Motion), scan.Registration
	}
	return nil
}

func joinNotes(notes []string, more ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Concat(notes, more), func(note string) bool { return note == "" }), "; ")
}
