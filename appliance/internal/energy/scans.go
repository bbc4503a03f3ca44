package energy

import (
	"context"
	"iter"
	"regexp"
	"slices"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
)

const (
	// window is a dozen of the sensor's samples. Shorter work is repeated to fill it.
	window = 200 * time.Millisecond
	// imageBudget bounds the time for which pipelines' images are scored one by
	// one, which leaves cores idle. A raw scan uses them all.
	imageBudget = 10 * time.Second
	// No further file is repeated after repeatBudget, and all measuring ends after finishLimit, however much is drawn.
	repeatBudget, finishLimit = 3 * time.Second, 15 * time.Second
)

// Scans measures what each scan of one stick costs. The sensor sees the whole
// board, so a window must hold the work of just one. A scan that lasts long is
// scored by itself, in a window. The work on a short one is repeated afterwards.
//
// Call [Scans.ScoreVisits] for each volume, and then [Scans.Finish].
type Scans struct {
	Meter *sensors.Meter
	// Gate tells of drawing, and Alone whether the stick has been the only other work.
	Gate  *busy.Gate
	Alone func() bool

	options   batch.Options
	visits    []scoredVisit
	imageTime time.Duration
}

type scoredVisit struct {
	source.Visit
	rows int
	// whole is the window in which it was scored by itself. It is nil if that was too short to count.
	whole *sensors.Energy
	// short is set if its work is brief enough to repeat.
	short bool
}

var (
	niftiName = regexp.MustCompile(`(?i)\.nii(\.gz)?$`)
	ciftiName = regexp.MustCompile(`(?i)\.[dp](tseries|conn|scalar)\.nii`)
)

func isExport(run source.Run) bool { return run.Exported() != nil }
func isImage(run source.Run) bool {
	return niftiName.MatchString(run.Name) && !ciftiName.MatchString(run.Name)
}

// HasVoxels reports whether a visit has an image or a DICOM series, which takes long enough to be metered directly.
func HasVoxels(visit source.Visit) bool {
	return slices.ContainsFunc(visit.Files, isExport) || slices.ContainsFunc(visit.Files, isImage)
}

func (s *Scans) byItself(visit source.Visit) bool {
	return visit.Refusal == nil && HasVoxels(visit) && (s.imageTime < imageBudget || slices.ContainsFunc(visit.Files, isExport))
}

// ScoreVisits gives the same rows as [batch.ScoreVisits]. If any visit of the stick
// has voxels, no checksum may be left for later, since it would fall in another scan's window.
func (s *Scans) ScoreVisits(ctx context.Context, packs []*modelpack.Pack, visits []source.Visit, o batch.Options) iter.Seq[batch.Row] {
	s.options = o
	return func(yield func(batch.Row) bool) {
		for done := 0; done < len(visits) && ctx.Err() == nil; {
			group, next := visits[done:], -1
			if s.Alone() {
				next = slices.IndexFunc(group, s.byItself)
			}
			if next >= 0 {
				group = group[:max(next, 1)]
			}
			first := len(s.visits)
			for _, visit := range group {
				s.visits = append(s.visits, scoredVisit{Visit: visit, short: !HasVoxels(visit)})
			}
			rows := batch.ScoreVisits(ctx, packs, group, o)
			if next == 0 {
				rows = slices.Values(s.scoreByItself(&s.visits[first], rows))
			}
			for row := range rows {
				s.visits[first+row.Run].rows++
				if row.Run += done; !yield(row) {
					return
				}
			}
			done += len(group)
		}
	}
}

func (s *Scans) scoreByItself(v *scoredVisit, scoring iter.Seq[batch.Row]) (rows []batch.Row) {
	start := time.Now()
	energy, err := s.measure(func() { rows = slices.Collect(scoring) })
	took := time.Since(start)
	if v.short = took < window; err == nil && !v.short {
		v.whole = &energy
	}
	if !slices.ContainsFunc(rows, func(row batch.Row) bool { return row.Preparation.Pipeline == connectome.OwnPipeline }) {
		s.imageTime += took
	}
	return rows
}

// measure notes how long the screen was drawn during the work.
func (s *Scans) measure(work func()) (sensors.Energy, error) {
	drawn, open := s.Gate.Drawn(), s.Meter.Start()
	work()
	energy, err := open.Stop()
	energy.Disturbed = s.Gate.Drawn() - drawn
	return energy, err
}

// repeat fills a window with whole repetitions, and tries again until no drawing falls in it.
func (s *Scans) repeat(ctx context.Context, work func()) (energy sensors.Energy, repetitions int, err error) {
	for err == nil && (repetitions == 0 || energy.Disturbed > 0) {
		repetitions = 0
		energy, err = s.measure(func() {
			for start := time.Now(); time.Since(start) < window && ctx.Err() == nil; repetitions++ {
				work()
			}
		})
		if ctx.Err() != nil {
			err = ctx.Err()
		}
	}
	return energy, repetitions, err
}

// idle measures the board at rest, with the stick in it.
func (s *Scans) idle(ctx context.Context) (sensors.Energy, error) {
	time.Sleep(window / 2) // for the clock to come down
	energy, _, err := s.repeat(ctx, func() { time.Sleep(window) })
	return energy, err
}

// Finish gives their figures to all the rows that have been yielded, in order.
// Nothing else of the stick may be at work.
func (s *Scans) Finish(ctx context.Context, rows []*batch.Row) {
	direct := map[*batch.Row]sensors.Energy{}
	var short []*input
	for _, v := range s.visits {
		own := rows[:v.rows]
		if rows = rows[v.rows:]; v.short {
			short = addInputs(short, v.Visit, own)
		} else if result := theResult(own); result != nil && v.whole != nil {
			direct[result] = *v.whole
		}
	}
	if len(direct)+len(short) == 0 || !s.Alone() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, finishLimit)
	defer cancel()
	before, err := s.idle(ctx)
	if err != nil {
		return
	}
	slices.SortStableFunc(short, func(a, b *input) int { return len(b.rows) - len(a.rows) })
	repeating, stop := context.WithTimeout(ctx, finishLimit/2)
	defer stop()
	for i, start := 0, time.Now(); i < len(short) && time.Since(start) < repeatBudget; i++ {
		short[i].repeat(repeating, s)
	}
	after, err := s.idle(ctx)
	if err != nil || !s.Alone() {
		return
	}
	for row, whole := range direct {
		energy := batch.Energy{Whole: s.Meter.CostOf(whole, before, after)}
		if row.Energy != nil {
			energy.Network = row.Energy.Network
		}
		row.Energy = &energy
	}
	for _, in := range short {
		in.assign(func(work sensors.Energy) sensors.Cost { return s.Meter.CostOf(work, before, after) })
	}
}

// theResult returns the first result of a visit that has one scan, and otherwise nil.
func theResult(rows []*batch.Row) (result *batch.Row) {
	for _, row := range rows {
		if row.Refused || row.Further {
			continue
		}
		if result != nil {
			return nil
		}
		result = row
	}
	return result
}
