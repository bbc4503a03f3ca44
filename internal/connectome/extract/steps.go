package extract

import (
	"context"
	"slices"

	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// Steps are the parts of [Extractor.Extract], which interleaves them too finely
// for a power sensor to tell them apart. Each can be repeated by itself.
type Steps struct{ Realign, Register, Sample func() }

// Steps prepares a benchmark. It keeps only a run's first volumes, and goes
// through them as often as makes up the run's length. A step stops when ctx ends.
func (e *Extractor) Steps(ctx context.Context, run Run) (Steps, error) {
	volumes, err := run.readFirst(ctx)
	if err != nil {
		return Steps{}, err
	}
	motions := make([]volume.Affine, len(volumes))
	mean, aligner, err := alignFirst(volumes, motions)
	if err != nil {
		return Steps{}, err
	}
	fit, err := e.template.Register(mean)
	if err != nil {
		return Steps{}, err
	}
	// batches covers that many volumes. A batch starts at an index of those that are kept.
	batches := func(total int, work func(done, from, count int)) {
		for done := 0; done < total && ctx.Err() == nil; {
			from := done % len(volumes)
			count := min(batchSize, total-done, len(volumes)-from)
			work(done, from, count)
			done += count
		}
	}
	return Steps{
		Realign: func() {
			_, _, _ = alignFirst(volumes, motions) // it succeeded above
			batches(run.Volumes-len(volumes), func(_, from, count int) {
				aligner.AlignAll(volumes[from:][:count], slices.Repeat([]volume.Affine{motions[max(from-1, 0)]}, count))
			})
		},
		Register: func() { _, _ = e.register(new(Result), mean) },
		Sample: func() {
			s, err := e.places.sampler(fit, mean, run.SliceAxis, run.Volumes)
			if err != nil {
				return // Extract refuses such a run
			}
			batches(run.Volumes, func(done, from, count int) { s.sample(done, volumes[from:][:count], motions[from:]) })
			s.gather(new(Result), run.sliceLags())
		},
	}, nil
}
