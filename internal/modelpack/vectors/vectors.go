// Package vectors saves scans as the feature vectors that a pack takes. Call [Write].
package vectors

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/modelpack"
)

// Options say where and how to write.
type Options struct {
	Dir string
	// Format is "npy" or "csv".
	Format string
	// Progress is called after each file, by one goroutine at a time.
	Progress func(done, total int)
	// Remark, if set, is told of each run that was left out of a pool. Calls may overlap.
	Remark func(text string)
}

// Write saves each scan as NAME_features.FORMAT, on all cores. A scan that is
// refused does not stop the others; a failure to write does.
func Write(ctx context.Context, pack *modelpack.Pack, runs []source.Run, o Options) (written int, refusals []error, err error) {
	stems, err := uniqueStems(runs)
	if err != nil {
		return 0, nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	scorers, refused := make([]*modelpack.Scorer, parallel.Workers()), make([][]error, len(runs))
	for i := range scorers {
		scorers[i] = pack.NewScorer()
	}
	w := &writer{Options: o, fingerprint: pack.Recipe.Fingerprint(), fail: fail}
	w.saving.SetLimit(4 * len(scorers))
	runs = slices.Clone(runs)
	vetters := sync.Pool{New: func() any { return pack.NewScorer() }}
	for i := range runs {
		runs[i].Vet = func(_ source.Run, scan *connectome.Scan) error {
			scorer, _ := vetters.Get().(*modelpack.Scorer)
			defer vetters.Put(scorer)
			_, err := scorer.Features(scan)
			return err
		}
	}
	source.ReadAll(ctx, runs, pack.Atlas, pack.MeasuredOn().Strategy, o.Progress, func(worker, i int, scans source.Scans) {
		refused[i] = w.convert(scorers[worker], scans, runs[i].Name, stems[i])
	})
	_ = w.saving.Wait() // failures have ended ctx
	return int(w.saved.Load()), slices.Concat(refused...), context.Cause(ctx)
}

// uniqueStems names each output after its run, with as many of the folders
// above as it takes to tell them all apart, also where letter case is ignored.
func uniqueStems(runs []source.Run) ([]string, error) {
	for depth := 1; ; depth++ {
		stems, first, deepest := make([]string, len(runs)), map[string]string{}, 0
		var clash error
		for i, run := range runs {
			path, err := filepath.Abs(strings.TrimSuffix(run.Name, ".gz"))
			if err != nil {
				return nil, err
			}
			parts := strings.Split(strings.TrimSuffix(path, filepath.Ext(path))[len(filepath.VolumeName(path)):], string(filepath.Separator))
			stems[i], deepest = filepath.Join(parts[max(0, len(parts)-depth):]...), max(deepest, len(parts))
			key := strings.ToLower(stems[i])
			if other, taken := first[key]; taken {
				clash = cmp.Or(clash, fmt.Errorf("%s and %s would be saved under one name: convert them into separate folders", other, run.Name))
			}
			first[key] = run.Name
		}
		if clash == nil || depth >= deepest {
			return stems, clash
		}
	}
}

// A writer saves vectors in the background, since the cores must not wait for each flush to the disk.
type writer struct {
	Options
	fingerprint string
	saving      errgroup.Group
	saved       atomic.Int64
	fail        context.CancelCauseFunc
}

func (w *writer) convert(scorer *modelpack.Scorer, scans source.Scans, file, stem string) (refusals []error) {
	names := map[string]bool{}
	for scan, err := range scans {
		var features []float32
		if err == nil {
			features, err = scorer.Features(scan)
		}
		if err == nil && names[strings.ToLower(scan.Name)] {
			err = fmt.Errorf("has two scans called %q", scan.Name)
		}
		if err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", file, err))
			continue
		}
		names[strings.ToLower(scan.Name)] = true
		if len(scan.LeftOut) > 0 && w.Remark != nil {
			w.Remark(file + ": " + strings.Join(scan.LeftOut, "; "))
		}
		name := stem
		if scan.Name != "" {
			name += "#" + url.QueryEscape(scan.Name) // a table's cell must not choose the folder
		}
		if err := w.save(name, features); err != nil {
			w.fail(err)
			break
		}
	}
	return refusals
}

func (w *writer) save(name string, features []float32) error {
	var data bytes.Buffer
	path := filepath.Join(w.Dir, name+"_features."+w.Format)
	if err := cmp.Or(scanfile.WriteVector(&data, w.Format, features, w.fingerprint), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	w.saving.Go(func() error {
		if err := durable.Replace(path, data.Bytes(), 0o644); err != nil {
			w.fail(err)
			return err
		}
		w.saved.Add(1)
		return nil
	})
	return nil
}
