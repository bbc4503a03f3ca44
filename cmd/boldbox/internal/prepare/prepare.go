// Package prepare writes runs' denoised region series as a BIDS derivative,
// with a page for the cohort. Call [Dataset.Write].
//
// Any number of processes may write into one folder at once. They share no
// lock: every file is replaced whole, and the page is made from what is there.
package prepare

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/parallel"
)

// A Dataset is a folder of prepared series, and how to make them.
type Dataset struct {
	Dir   string
	Atlas *connectome.Atlas
	// Preparation is the one to prefer among a run's forms. Its strategy denoises the runs that need it.
	Preparation connectome.Preparation
}

// An Outcome is what became of one run.
type Outcome struct {
	Run source.Run
	// Kept is set if the series was there already.
	Kept bool
	// Refusal is why the run has no series.
	Refusal error
}

// A record is a series' side file, or for a refused run, a file under [refusedFolder].
type record struct {
	source.Prepared
	// Source is the run's file.
	Source string
	// InputStamp changes with the input and the settings, and SHA256 is of the series' file.
	InputStamp string `json:",omitempty"`
	SHA256     string `json:",omitempty"`
	Refused    string `json:",omitempty"`
}

const refusedFolder = "logs/refused"

// Write prepares the runs that are missing or out of date, and renews the page.
// A refused run stops no other. progress is called by one goroutine at a time.
func (d Dataset) Write(ctx context.Context, visits []source.Visit, progress func(done, total int)) ([]Outcome, []source.PassedOver, error) {
	if err := d.describe(); err != nil {
		return nil, nil, err
	}
	tasks, passed := d.plan(ctx, visits)
	outcomes, failures, settings := make([]Outcome, len(tasks)), make([]error, len(tasks)), d.settings()
	readers := make([]source.Reader, parallel.Workers())
	var counting sync.Mutex
	done := 0
	parallel.For(len(tasks), func(worker, i int) {
		if ctx.Err() != nil {
			return
		}
		readers[worker].Atlas, readers[worker].Strategy = d.Atlas, d.Preparation.Strategy
		outcomes[i], failures[i] = d.update(ctx, &readers[worker], tasks[i], stamp(settings, tasks[i].Run))
		counting.Lock()
		defer counting.Unlock()
		done++
		progress(done, len(tasks))
	})
	return outcomes, passed, cmp.Or(ctx.Err(), cmp.Or(failures...), d.writePage())
}

// update's error is a failure to write, and not a refusal.
func (d Dataset) update(ctx context.Context, reader *source.Reader, t task, stamp string) (Outcome, error) {
	run, series, side := t.Run, filepath.Join(d.Dir, t.stem+".tsv"), filepath.Join(d.Dir, t.stem+".json")
	refusal := filepath.Join(d.Dir, refusedFolder, filepath.Base(side))
	if t.refusal != nil { // a series of that name is then another run's, or from other flags, and stays
		return Outcome{Run: run, Refusal: t.refusal}, writeJSON(refusal, record{Source: absolute(run), Refused: t.refusal.Error()})
	}
	if old, err := readRecord(side); err == nil && old.InputStamp == stamp {
		if table, err := os.ReadFile(series); err == nil && checksum(table) == old.SHA256 {
			return Outcome{Run: run, Kept: true}, nil
		}
	}
	r, table, cause := d.read(ctx, reader, t)
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	// The old series goes first and the new one comes last, so none is ever beside another's side file.
	if err := remove(series); err != nil {
		return Outcome{}, err
	}
	if r.Source = absolute(run); cause != nil {
		r.Refused = cause.Error()
		return Outcome{Run: run, Refusal: cause}, errors.Join(remove(side), writeJSON(refusal, r))
	}
	r.InputStamp, r.SHA256 = stamp, checksum(table)
	if err := errors.Join(remove(refusal), writeJSON(side, r)); err != nil {
		return Outcome{}, err
	}
	return Outcome{Run: run}, writeFile(series, table)
}

func (d Dataset) read(ctx context.Context, reader *source.Reader, t task) (r record, table []byte, err error) {
	scans := reader.Scans
	if t.part {
		scans = reader.Part
	}
	for scan, err := range scans(ctx, t.Run) {
		switch {
		case err != nil:
			return record{}, nil, err
		case scan.Kind != connectome.Series:
			return record{}, nil, fmt.Errorf("holds a %s, and no time series to prepare", scan.Kind)
		case table != nil:
			return record{}, nil, errors.New("holds several scans, and prepare takes one a file")
		}
		if err := connectome.CheckScan(scan); err != nil && !t.part {
			return record{}, nil, err
		}
		r.Prepared, table = source.Describe(scan), d.table(scan)
	}
	return r, table, nil
}

// table keeps every digit, so that the series gives exactly its run's result.
func (d Dataset) table(scan *connectome.Scan) []byte {
	var text []byte
	for _, region := range d.Atlas.Regions {
		text = fmt.Appendf(text, "#%d\t", region.Label)
	}
	text[len(text)-1] = '\n'
	for row := range slices.Chunk(scan.Values, scan.Regions) {
		for _, value := range row {
			if math.IsNaN(value) {
				text = append(text, "n/a\t"...)
			} else {
				text = append(strconv.AppendFloat(text, value, 'g', -1, 64), '\t')
			}
		}
		text[len(text)-1] = '\n'
	}
	return text
}

func readRecord(path string) (r record, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(content, &r)
	return r, err
}

func writeJSON(path string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return writeFile(path, append(content, '\n'))
}

// writeFile leaves a file alone if it has that content already.
func writeFile(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return durable.Replace(path, content, 0o644)
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
