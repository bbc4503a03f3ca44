package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
	"github.com/boldbox/boldbox/internal/shortlist"
)

// Label tells a run from the others of its visit, as "task-rest_run-2" does. It names no person.
func (r Run) Label() string { return cmp.Or(r.acquisition(), "the unnumbered run") }

// pooled reads a run and those that go with it as one scan. A run that is
// refused is left out, and only the total must be long enough.
func (r *Reader) pooled(ctx context.Context, first Run) (*connectome.Scan, error) {
	checksum := r.Checksum
	defer func() { r.Checksum, r.partial = checksum, false }()
	r.partial = true
	runs := slices.Concat([]Run{first}, first.More)
	runs[0].More = nil
	var pool connectome.Pool
	var causes []string
	for _, run := range runs {
		var vet func(*connectome.Scan) error
		if first.Vet != nil {
			vet = func(scan *connectome.Scan) error { return first.Vet(run, scan) }
		}
		switch err := r.addTo(ctx, &pool, run, vet); {
		case errors.Is(err, ErrIncomplete):
			return nil, fmt.Errorf("%s %w", run.Label(), err)
		case err != nil:
			causes = append(causes, fmt.Sprintf("%s (%v)", run.Label(), err))
		}
		r.Checksum = nil
	}
	scan := pool.Scan()
	if scan == nil {
		return nil, fmt.Errorf("none of the %d runs can be used: %s", len(runs), shortlist.Join(causes, "; "))
	}
	for _, cause := range causes {
		scan.LeftOut = append(scan.LeftOut, "left out "+cause)
	}
	if err := denoise.CheckTotal(scan.History); err != nil {
		return nil, errors.New(shortlist.Join(slices.Insert(scan.LeftOut, 0, err.Error()), "; "))
	}
	return scan, nil
}

// addTo pools a run once its file has been read to the end.
func (r *Reader) addTo(ctx context.Context, pool *connectome.Pool, run Run, vet func(*connectome.Scan) error) error {
	var only *connectome.Scan
	var refusal error
	for scan, err := range r.Scans(ctx, run) {
		switch {
		case err != nil:
			refusal = err
		case only != nil || scan.Kind == connectome.Vector:
			refusal = errors.New("is not one time series or matrix, and cannot be pooled")
		default:
			only = new(*scan)
			only.Values, only.Motion = slices.Clone(scan.Values), slices.Clone(scan.Motion)
		}
	}
	if refusal != nil {
		return refusal
	}
	return pool.Add(only, vet)
}
