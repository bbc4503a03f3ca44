package extract

import (
	"context"
	"slices"

	"github.com/boldbox/boldbox/internal/connectome/realign"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// Steps are the parts of [Extractor.Extract], which interleaves them too finely
// for a power sensor to tell them apart. Each can be repeated by itself.
type Steps struct{ Realign, Register, Sample func() }

// Steps prepares a benchmark. It keeps only a run's first volumes, and goes
// through them as often as makes up the run's length. A step stops when ctx ends.
func (e *Extractor) Steps(ctx context.Context, run Run) (Steps, error) {
	const kept, batchSize = 24, 8
	volumes := make([]volume.Volume, min(run.Volumes, kept))
	for i := range volumes {
		volumes[i] = run.New()
	}
	if err := run.read(ctx, volumes); err != nil {
		return Steps{}, err
	}
	motions := slices.Repeat([]volume.Affine{volume.Identity}, len(volumes))
	rough, err := realign.New(mostTypical(volumes))
	if err != nil {
		return Steps{}, err
	}
	rough.AlignAll(volumes, motions)
	mean := alignedMean(volumes, motions)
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
			// The first volumes are aligned twice, each time to a new reference.
			for _, total := range []int{len(volumes), run.Volumes} {
				aligner, _ := realign.New(mean) // as good a reference as the one above
				batches(total, func(_, from, count int) {
					aligner.AlignAll(volumes[from:][:count], slices.Repeat([]volume.Affine{motions[max(from-1, 0)]}, count))
				})
			}
		},
		Register: func() {
			if fit, err := e.template.Register(mean); err == nil {
				e.outline.draw(fit)
			}
		},
		Sample: func() {
			s, err := e.places.sampler(fit, mean, run.SliceAxis)
			if err != nil {
				return // Extract refuses such a run
			}
			sums := kernel.NewMatrix(run.Volumes, len(s.channels), nil)
			batches(run.Volumes, func(done, from, count int) {
				parallel.For(count, func(_, i int) { s.sample(sums.Row(done+i), volumes[from+i], motions[from+i]) })
			})
			s.gather(new(Result), sums, run.sliceLags())
		},
	}, nil
}
