package compare

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/trainer"
)

const (
	// shownFile, in storeDir, lists the results in the tables, so that a later run can add to them.
	shownFile = "shown.cbor"
	// earlierDir keeps the tables that a run could not add to.
	earlierDir = "earlier"
)

// A heading is what the tables know of a set. It has no path.
type heading struct {
	Pipeline, Strategy, Atlas string
	// Digest covers the set's scans, its atlas and the shared inputs.
	Digest [sha256.Size]byte
}

func (h heading) compareNames(other heading) int {
	return cmp.Or(cmp.Compare(h.Pipeline, other.Pipeline), cmp.Compare(h.Strategy, other.Strategy), cmp.Compare(h.Atlas, other.Atlas))
}

// A row is one model at one precision on one set. The tables are made from rows
// alone, which hold no error's text.
type row struct {
	Set       heading
	Model     string
	Precision trainer.Precision
	// Result is nil if the row is pending or has failed.
	Result *Result
	// Settings is a digest of all that the result depends on, besides the set.
	Settings [sha256.Size]byte

	failure cause
	// asked is false for a row that only an earlier run asked for.
	asked bool
	best  standing
}

// Figures are zero unless the row has a result.
func (r row) Figures() Figures {
	if r.Result == nil {
		return Figures{}
	}
	return r.Result.Figures[r.Precision]
}

func (r row) sameAs(other row) bool {
	return r.Set == other.Set && r.Model == other.Model && r.Precision == other.Precision
}

func (c *Comparison) askedRows() (rows []row) {
	for _, cell := range c.Cells {
		for _, precision := range cell.shown {
			rows = append(rows, row{Set: c.heading(cell.Set), Model: cell.Model.Name, Precision: precision, Result: cell.Result, Settings: c.settings, failure: causeOf(cell.Err), asked: true})
		}
	}
	return rows
}

// heading withholds a folder's names until it is seen to hold a cohort, since it might be one person's.
func (c *Comparison) heading(set Set) heading {
	h := heading{set.Pipeline, set.Strategy, set.Atlas, c.contents[set].digest}
	cohort := c.contents[set].scans >= 2*trainer.MinGroupSize || slices.ContainsFunc(c.Cells, func(cell *Cell) bool { return cell.Set == set && cell.Result != nil })
	if !cohort && !set.standard() {
		h.Pipeline, h.Strategy, h.Atlas = "unnamed", "unnamed", fmt.Sprint("set ", slices.Index(c.Sets, set)+1)
	}
	return h
}

// merge adds the earlier rows that can stand beside those asked for. It reports whether all could.
func merge(asked, earlier []row, settings [sha256.Size]byte) (rows []row, complete bool) {
	rows, complete = slices.Clone(asked), true
	for _, old := range earlier {
		sameSet := func(r row) bool { return r.Set == old.Set }
		sameNames := func(r row) bool { return r.Set.compareNames(old.Set) == 0 }
		switch i := slices.IndexFunc(rows, old.sameAs); {
		case old.Settings != settings, slices.ContainsFunc(asked, sameNames) && !slices.ContainsFunc(asked, sameSet):
			complete = false
		case i < 0:
			rows = append(rows, old)
		case rows[i].Result == nil:
			rows[i].Result, rows[i].failure = old.Result, noFailure
		}
	}
	models, precisions := trainer.Models(), []trainer.Precision{trainer.Float32, trainer.Float16, trainer.QAT, trainer.Int8}
	place := func(r row) int {
		return len(precisions)*slices.IndexFunc(models, func(m trainer.Model) bool { return m.Name == r.Model }) + max(0, slices.Index(precisions, r.Precision))
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(a.Set.compareNames(b.Set), bytes.Compare(a.Set.Digest[:], b.Set.Digest[:]), place(a)-place(b))
	})
	return rows, complete
}

// updateRows joins this run's rows to those in the tables. If some result there has no place among them, the tables are first copied.
func (c *Comparison) updateRows() error {
	var earlier []row
	path := filepath.Join(c.Dir, storeDir, shownFile)
	data, err := os.ReadFile(path)
	listed := err == nil && cbor.Unmarshal(data, &earlier) == nil
	if !listed {
		earlier = nil
	}
	rows, complete := merge(c.askedRows(), earlier, c.settings)
	if !complete || !listed {
		if err := c.keepTables(); err != nil {
			return fmt.Errorf("the earlier tables could not be kept, and are unchanged: %w", err)
		}
	}
	markBest(rows)
	c.rows = rows
	if data, err = cbor.Marshal(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Result == nil })); err != nil {
		return err
	}
	return durable.Replace(path, data, 0o644)
}

// keepTables copies the tables, if there are any, to a new numbered folder.
func (c *Comparison) keepTables() error {
	var dir string
	for n := 1; ; n++ {
		dir = filepath.Join(c.Dir, earlierDir, fmt.Sprint(n))
		if _, err := os.Lstat(dir); err != nil {
			break
		}
	}
	for _, name := range []string{HTMLFile, CSVFile} {
		data, err := os.ReadFile(filepath.Join(c.Dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := cmp.Or(err, os.MkdirAll(dir, 0o755)); err != nil {
			return err
		}
		if err := durable.Replace(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
		c.Kept = dir
	}
	return nil
}
