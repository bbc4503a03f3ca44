// Package fetch downloads ABIDE I as the Preprocessed Connectomes Project
// serves it. Call [Sets], show [Terms], then call [Run].
//
// A file takes its final name only once it is whole and looks like what was
// asked for. A later run keeps such files and continues the partial ones.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/boldbox/boldbox/internal/durable"
)

const (
	// stagingDir holds partial files inside the tree, so that a rename finishes them.
	stagingDir = ".partial"
	// hopeless is how many files may fail in a row before the rest are left for another run.
	hopeless = 8
)

// Options say what to download, from where and to where.
type Options struct {
	Dir, BaseURL string
	// TissueURL, if set, is the folder of the tissue maps.
	TissueURL string
	Sets      []Set
	Filter
	// Parallel is the number of downloads at once, by default 8.
	Parallel int
	// Stall is how long the server may be silent, by default 30 s.
	Stall time.Duration
	// Pause is the wait before a file's first retry, by default 0.5 s. It then doubles.
	Pause time.Duration
	// Progress, if set, is called after each file, by one goroutine at a time.
	Progress func(done, total int)
	// Replaced, if set, is told of each unreadable file that gives way to a download, from any goroutine.
	Replaced func(path, movedTo string)
}

// A Result says what the tree now holds.
type Result struct {
	// Labels is the path of the table that lists the chosen subjects.
	Labels   string
	Subjects int
	// Downloaded and Kept count the scans and atlas files that are new, and those that were there.
	Downloaded, Kept int
	// Failures has an error for each file that could not be had.
	Failures []error
	// NoTissue says why the tissue maps could not be had. Only raw scans need them.
	NoTissue error
}

type fetcher struct {
	Options
	base    *url.URL
	client  *http.Client
	staging string
}

// Run downloads the table, then the sets with their atlases. A file that fails
// does not stop the others, and is listed in the result.
func Run(ctx context.Context, o Options) (*Result, error) {
	t, err := newFetcher(o)
	if err != nil {
		return nil, err
	}
	defer t.client.CloseIdleConnections()
	lock := flock.New(filepath.Join(t.staging, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another fetch is writing to %s", o.Dir))
	}
	defer lock.Close()

	result := &Result{Labels: filepath.Join(o.Dir, o.tableName())}
	ids, err := t.subjects(ctx, result.Labels)
	if err != nil {
		return nil, err
	}
	result.Subjects = len(ids)
	if err = t.getAll(ctx, files(o.Sets, ids), result); err == nil && o.TissueURL != "" {
		result.NoTissue = t.tissue(ctx)
	}
	return result, cmp.Or(err, ctx.Err())
}

func newFetcher(o Options) (*fetcher, error) {
	base, err := url.Parse(o.BaseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https address", o.BaseURL)
	}
	if !(o.MaxMotion >= 0) || o.Parallel < 0 || o.Stall < 0 {
		return nil, errors.New("the limits on motion, parallel downloads and stalls must be positive")
	}
	o.Parallel, o.Stall, o.Pause = cmp.Or(o.Parallel, 8), cmp.Or(o.Stall, 30*time.Second), cmp.Or(o.Pause, time.Second/2)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: o.Parallel}
	t := &fetcher{o, base, &http.Client{Transport: transport}, filepath.Join(o.Dir, stagingDir)}
	return t, os.MkdirAll(t.staging, 0o755)
}

// subjects returns the chosen file ids. A filter's subjects get their own
// table, so that training leaves out scans that an earlier run brought.
func (t *fetcher) subjects(ctx context.Context, labels string) ([]string, error) {
	if _, err := t.get(ctx, file{Table, checkTable}); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(t.Dir, Table))
	if err != nil {
		return nil, err
	}
	chosen, err := parseTable(data)
	if err != nil {
		return nil, err
	}
	if err := chosen.narrow(t.Filter); err != nil || t.tableName() == Table {
		return chosen.ids(), err
	}
	if data, err = chosen.encode(); err != nil {
		return nil, err
	}
	return chosen.ids(), durable.Replace(labels, data, 0o644)
}

func files(sets []Set, ids []string) (all []file) {
	for i, set := range sets {
		if !slices.ContainsFunc(sets[:i], func(earlier Set) bool { return earlier.Atlas == set.Atlas }) {
			all = append(all, atlasFiles(set.Atlas)...)
		}
		for _, id := range ids {
			all = append(all, set.scan(id))
		}
	}
	return all
}

func (t *fetcher) getAll(ctx context.Context, files []file, result *Result) error {
	group, work := errgroup.WithContext(ctx)
	group.SetLimit(t.Parallel)
	var mutex sync.Mutex
	streak := 0
	record := func(downloaded bool, err error) error {
		mutex.Lock()
		defer mutex.Unlock()
		switch {
		case err != nil:
			result.Failures = append(result.Failures, err)
			if !errors.Is(err, ErrMissing) {
				streak++
			}
		case downloaded:
			result.Downloaded, streak = result.Downloaded+1, 0
		default:
			result.Kept++
		}
		if t.Progress != nil {
			t.Progress(result.Downloaded+result.Kept+len(result.Failures), len(files))
		}
		if err != nil && streak >= hopeless {
			return fmt.Errorf("stopped after %d files failed in a row; the same command will resume: %w", streak, err)
		}
		return nil
	}
	for i := 0; i < len(files) && work.Err() == nil; i++ {
		group.Go(func() error { return record(t.get(work, files[i])) })
	}
	err := group.Wait()
	slices.SortFunc(result.Failures, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return cmp.Or(ctx.Err(), err)
}
