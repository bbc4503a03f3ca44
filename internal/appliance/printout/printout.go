// Package printout makes the printable report of a stick's results: a summary,
// and a page for each scan. Call [Write].
//
// A report bears no date, as the appliance has no clock. Its first page has lines
// on which to write the date and the operator.
package printout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// File is the report's name. A long one goes on in report-2.pdf and so on.
const File = "report.pdf"

const (
	// filePages bounds memory, as the PDF library holds a whole file.
	filePages = 200
	// drawAhead is how many pages' pictures are drawn in parallel at a time.
	drawAhead = 32
)

// A Run is the content of a report.
type Run struct {
	Site       string
	Rows       []batch.Row
	PassedOver []source.PassedOver
	// Duration and Joules are of reading and scoring the files. Each is 0 if it was not measured.
	Duration time.Duration
	Joules   float64
	// TypicalEnergy, if set, gives what a synthetic time series costs with a pack, or nil.
	TypicalEnergy func(*modelpack.Pack) *batch.Energy
}

// A report is a run laid out on pages, which are counted from 0 across its files.
type report struct {
	Run
	fonts           *fonts
	scored, refused []*batch.Row
	scans           int // that have a result, for any number of targets
	packs           []*modelpack.Pack
	renderers       map[*modelpack.Pack]*renderer
	counts          wording.Summary
	summary         [][]block // by page
}

// Write hands each file of the report to save, one at a time. [File] comes last, so a report
// that has it is complete. progress counts pages.
func Write(ctx context.Context, run Run, save func(name string, pdf []byte) error, progress func(done, total int)) error {
	r, done := newReport(run), 0
	// A stick is slow, so each file is saved while the next is drawn.
	saving, ctx := errgroup.WithContext(ctx)
	saving.SetLimit(1)
	for part := (r.pages() - 1) / filePages; part >= 0; part-- {
		pdf, err := r.render(ctx, part, func() { done++; progress(done, r.pages()) })
		if err != nil {
			return cmp.Or(saving.Wait(), err)
		}
		saving.Go(func() error {
			if err := ctx.Err(); err != nil { // the file before may have failed meanwhile
				return err
			}
			return save(fileName(part), pdf)
		})
	}
	return saving.Wait()
}

func fileName(part int) string {
	if part == 0 {
		return File
	}
	return fmt.Sprintf("report-%d.pdf", part+1)
}

func newReport(run Run) *report {
	r := &report{Run: run, fonts: newFonts(), renderers: map[*modelpack.Pack]*renderer{}}
	for i := range run.Rows {
		row := &run.Rows[i]
		if row.Pack != nil && !slices.Contains(r.packs, row.Pack) {
			r.packs = append(r.packs, row.Pack)
		}
		if row.Refused {
			r.refused = append(r.refused, row)
			continue
		}
		r.scored = append(r.scored, row)
		if !row.Further {
			r.scans++
		}
		r.counts.Add(row.Pack.Target, row.Result.Call)
		if r.renderers[row.Pack] == nil {
			r.renderers[row.Pack] = newRenderer(row.Pack)
		}
	}
	r.summary = paginate(r.summaryBlocks())
	return r
}

func (r *report) pages() int { return len(r.summary) + len(r.scored) }

func (r *report) render(ctx context.Context, part int, pageDone func()) ([]byte, error) {
	d, end := newDocument(r.fonts, part), min((part+1)*filePages, r.pages())
	for first := part * filePages; first < end; first += drawAhead {
		drawn := make([]pictures, min(drawAhead, end-first))
		parallel.For(len(drawn), func(_, i int) {
			if scan := first + i - len(r.summary); scan >= 0 && ctx.Err() == nil {
				drawn[i] = r.renderers[r.scored[scan].Pack].draw(r.scored[scan].Detail)
			}
		})
		for i := range drawn {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if page := first + i; page < len(r.summary) {
				r.summaryPage(d, page)
			} else {
				r.scanPage(d, page-len(r.summary), drawn[i])
			}
			pageDone()
		}
	}
	return d.finish()
}
