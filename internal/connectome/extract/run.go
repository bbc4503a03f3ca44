package extract

import (
	"context"
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// A Run is a series of volumes.
type Run struct {
	volume.Grid
	Volumes int
	// RepetitionTime is in seconds. SliceTimes, if known, has the seconds into it
	// at which each slice along SliceAxis was taken.
	RepetitionTime float64
	SliceTimes     []float64
	SliceAxis      int
	// Next fills dst with the next volume.
	Next func(dst []float32) error
}

// Limits on a run.
const (
	MaxVoxels = 1 << 22 // in a volume
	// A brain's field of view is at least this many millimetres each way, in voxels no larger than this.
	leastReach, largestVoxel = 40, 8
)

func (run *Run) check() error {
	for axis, size := range run.Size {
		if spacing := run.Spacing(axis); spacing > largestVoxel {
			return fmt.Errorf("its voxels measure %.1f mm, and the limit is %d mm", spacing, largestVoxel)
		} else if reach := float64(size) * spacing; reach < leastReach {
			return fmt.Errorf("it is a slab of only %.0f mm, and the whole brain is needed", reach)
		}
	}
	if run.Voxels() > MaxVoxels {
		return fmt.Errorf("its volumes have %d voxels, and the limit is %d", run.Voxels(), MaxVoxels)
	}
	return nil
}

// readFirst reads the volumes that give the reference.
func (run *Run) readFirst(ctx context.Context) ([]volume.Volume, error) {
	const firstBytes = 96 << 20
	first := make([]volume.Volume, min(run.Volumes, 24, firstBytes/4/run.Voxels()))
	for i := range first {
		first[i] = run.New()
	}
	return first, run.read(ctx, first)
}

// stream reads so many volumes into the buffers, each batch while work has the one before.
// A batch has a fixed size, so that the result does not depend on the number of cores.
func (run *Run) stream(ctx context.Context, buffers []volume.Volume, left int, work func([]volume.Volume)) error {
	size := min(batchSize, len(buffers)/2)
	var ready []volume.Volume
	for turn := 0; left > 0 || len(ready) > 0; turn++ {
		next, outcome := buffers[turn%2*size:][:min(size, left)], make(chan error, 1)
		go func() { outcome <- run.read(ctx, next) }()
		if len(ready) > 0 {
			work(ready)
		}
		if err := <-outcome; err != nil {
			return err
		}
		ready, left = next, left-len(next)
	}
	return nil
}

func (run *Run) read(ctx context.Context, volumes []volume.Volume) error {
	for _, v := range volumes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := run.Next(v.Data); err != nil {
			return err
		}
		if !(kernel.MaxAbs(v.Data) < 1e15) {
			return errors.New("a volume holds values that are not finite")
		}
	}
	return nil
}
