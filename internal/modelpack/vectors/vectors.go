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

	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// Options say where and how to write.
type Options struct {
	Dir string
	// Format is "npy" or "csv".
	Format string
	// Progress is called after each file, by one goroutine at a time.
	Progress func(done, total int)
}

// Write saves each scan as NAME_features.FORMAT, on all cores. A scan that is
// refused does not stop the others; a failure to write does.
func Write(ctx context.Context, pack *modelpack.Pack, inputs []batch.Input, o Options) (written int, refusals []error, err error) {
	stems, err := uniqueStems(inputs)
	if err != nil {
		return 0, nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	writers, refused := make([]*writer, parallel.Workers()), make([][]error, len(inputs))
	// Each file is flushed to the disk, which the cores must not wait for.
	var saving errgroup.Group
	var saved atomic.Int64
	saving.SetLimit(4 * len(writers))
	for i := range writers {
		writers[i] = &writer{o, pack.Recipe.Fingerprint(), scanfile.Reader{Atlas: pack.Atlas}, pack.NewScorer(), &saving, fail, &saved}
	}
	var progress sync.Mutex
	done := 0
	parallel.For(len(inputs), func(worker, i int) {
		if ctx.Err() == nil {
			refused[i] = writers[worker].convert(inputs[i], stems[i])
		}
		progress.Lock()
		defer progress.Unlock()
		done++
		o.Progress(done, len(inputs))
	})
	_ = saving.Wait() // failures have ended ctx
	return int(saved.Load()), slices.Concat(refused...), context.Cause(ctx)
}

// uniqueStems names each output after its input, with as many of the folders
// above as it takes to tell them all apart, also where letter case is ignored.
func uniqueStems(inputs []batch.Input) ([]string, error) {
	for depth := 1; ; depth++ {
		stems, first, deepest := make([]string, len(inputs)), map[string]string{}, 0
		var clash error
		for i, input := range inputs {
			path, err := filepath.Abs(strings.TrimSuffix(input.Name, ".gz"))
			if err != nil {
				return nil, err
			}
			parts := strings.Split(strings.TrimSuffix(path, filepath.Ext(path))[len(filepath.VolumeName(path)):], string(filepath.Separator))
			stems[i], deepest = filepath.Join(parts[max(0, len(parts)-depth):]...), max(deepest, len(parts))
			key := strings.ToLower(stems[i])
			if other, taken := first[key]; taken {
				clash = cmp.Or(clash, fmt.Errorf("%s and %s would be saved under one name: convert them into separate folders", other, input.Name))
			}
			first[key] = input.Name
		}
		if clash == nil || depth >= deepest {
			return stems, clash
		}
	}
}

// A writer converts files on one goroutine.
type writer struct {
	Options
	fingerprint string
	reader      scanfile.Reader
	scorer      *modelpack.Scorer
	saving      *errgroup.Group
	fail        context.CancelCauseFunc
	saved       *atomic.Int64
}

func (w *writer) convert(input batch.Input, stem string) (refusals []error) {
	file, err := input.Open()
	if err != nil {
		return []error{err}
	}
	defer file.Close()
	names := map[string]bool{}
	for scan, err := range w.reader.Read(file) {
		var features []float32
		if err == nil {
			features, err = w.scorer.Features(scan)
		}
		if err == nil && names[strings.ToLower(scan.Name)] {
			err = fmt.Errorf("has two scans called %q", scan.Name)
		}
		if err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", input.Name, err))
			continue
		}
		names[strings.ToLower(scan.Name)] = true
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
