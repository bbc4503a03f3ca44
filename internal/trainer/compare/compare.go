// Package compare cross-validates models on every set of a tree, and writes the
// tables as HTML and CSV. Call [Find], [Open], then [Comparison.Run] for each
// cell of [Comparison.Pending].
package compare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/report"
	"github.com/boldbox/boldbox/trainer/split"
)

// Options say what to compare.
type Options struct {
	// Dir receives the tables, and the results that a later run resumes from.
	Dir    string
	Sets   []Set
	Models []trainer.Model
	// Precisions narrows the networks' rows, unless it is empty.
	Precisions []trainer.Precision
	Seed       uint64
	// Epochs replaces each network's own, if it is not zero.
	Epochs int

	Load func(ctx context.Context, dir string, o cohort.Options) (*cohort.Cohort, error)
	Plan func(members []cohort.Member, seed uint64) (split.Plan, error)
	// Inputs and Settings are the files and the choices, besides scans and
	// atlas, that results depend on. After a change to either, stored results are not reused.
	Inputs   []string
	Settings string
}

// A Comparison is a table that is being filled in.
type Comparison struct {
	Options
	// Cells are those that this run asks for. The tables also keep those of earlier runs with the same settings.
	Cells []*Cell
	// Kept, if set, is the folder to which tables of other inputs or settings were copied before they were replaced.
	Kept string

	settings [sha256.Size]byte
	contents map[Set]contents
	rows     []row
	last     loadedSet
}

// A loadedSet is one set, with one method's features. Only one is in memory at a time.
type loadedSet struct {
	set    Set
	method connectome.Method
	cohort *cohort.Cohort
	plan   split.Plan
	err    error
}

// Open lays out the cells, fills in those that an earlier run finished with the
// same inputs and settings, and writes the tables.
func Open(ctx context.Context, o Options) (*Comparison, error) {
	c := &Comparison{Options: o, Cells: layOut(o), contents: map[Set]contents{}}
	if err := os.MkdirAll(filepath.Join(o.Dir, storeDir), 0o755); err != nil {
		return nil, err
	}
	var unread error
	c.settings, unread = c.digestSettings()
	failures := map[Set]error{}
	for _, set := range o.Sets {
		var err error
		c.contents[set], err = c.digest(ctx, set)
		failures[set] = because(unreadable, cmp.Or(unread, err))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, cell := range c.Cells {
		if cell.Err = failures[cell.Set]; cell.Err == nil {
			cell.Result = c.loadResult(cell)
		}
	}
	return c, c.writeTables()
}

// Pending returns the cells that are left, cheap models first.
func (c *Comparison) Pending() []*Cell { return schedule(c.Cells) }

// Run evaluates a cell and brings the tables up to date. The cell's own failure
// goes in its Err; an error from Run is a reason to stop.
func (c *Comparison) Run(ctx context.Context, cell *Cell, progress func(share float64)) error {
	result, err := c.evaluate(ctx, cell, progress)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	var unsaved error
	if cell.Result, cell.Err = result, err; err == nil {
		unsaved = c.remember(cell)
	}
	// Windows cannot replace a table that is open in a spreadsheet. That is no
	// reason to stop hours of work while a later cell will write it again.
	if err := c.writeTables(); err != nil && len(c.Pending()) == 0 {
		return errors.Join(unsaved, fmt.Errorf("%w: close the tables if they are open, and run this again to write them", err))
	}
	return unsaved
}

func (c *Comparison) evaluate(ctx context.Context, cell *Cell, progress func(float64)) (*Result, error) {
	r := &c.last
	if r.set != cell.Set || r.method != cell.Model.Features {
		*r = loadedSet{set: cell.Set, method: cell.Model.Features}
		r.err = c.read(ctx, r)
	}
	if r.err != nil {
		return nil, r.err
	}
	e, err := trainer.Evaluate(ctx, r.cohort, r.plan, trainer.Options{
		Model: cell.Model, Precision: cell.Training, Seed: c.Seed, Epochs: c.Epochs, Progress: progress,
	})
	if err != nil {
		return nil, err
	}
	return newResult(report.Report{Model: cell.Model.Name, Seed: c.Seed, Cohort: r.cohort, Evaluation: e}, cell.Training), nil
}

func (c *Comparison) read(ctx context.Context, r *loadedSet) (err error) {
	if r.cohort, err = c.Load(ctx, r.set.Dir, cohort.Options{Method: r.method}); err != nil {
		return because(noCohort, err)
	}
	if r.plan, err = c.Plan(r.cohort.Members, c.Seed); err != nil {
		return because(noFolds, err)
	}
	// The inputs may have changed since Open, and a result must be stored under the digest of those it used.
	if now, err := c.digest(ctx, r.set); now != c.contents[r.set] || err != nil {
		return cmp.Or(because(unreadable, err), because(changed, fmt.Errorf("%s: run it again", changed)))
	}
	return nil
}

// Failure is nil unless some cell has failed.
func (c *Comparison) Failure() error {
	failed := slices.DeleteFunc(slices.Clone(c.Cells), func(cell *Cell) bool { return cell.Err == nil })
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d evaluations failed, first %s: %w", len(failed), len(c.Cells), failed[0], failed[0].Err)
}
