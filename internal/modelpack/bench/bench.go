// Package bench measures the time, size and energy of scoring with a pack, on a
// synthetic scan in memory. Call [Stages] for the steps of a time series, [All] to
// add the network at each precision, or [Raw] for a scan from the scanner.
// With a nil meter they measure time alone.
package bench

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

// The stages of scoring a scan.
const (
	Reading  = "reading"
	Features = "features"
	Network  = "network"
)

// The precisions of a network. A pack's own is Int8.
const (
	Float32 = "float32"
	Float16 = "float16"
	Int8    = "int8"
)

// A Row is the cost of one stage for one scan.
type Row struct {
	Model   string
	Regions int
	Stage   string
	// Precision is empty but for the network.
	Precision string
	// Cores is how many scans were worked on at once. The cost is still that of one.
	// If Shared is set, those cores worked on one scan together.
	Cores  int
	Shared bool
	// Bytes is the size of the scan's file, the tissue maps, the recipe's reference or the network's
	// parameters. Only int8 skips pruned weights, so only it leaves them out.
	Bytes int
	// Cost always has a Time. It has energies if Total.Measured().
	sensors.Cost
	// Err says why a meter gave no energy.
	Err error
}

// Rows are the results of a benchmark.
type Rows []Row

// Stages measures reading, features and the int8 network, in that order, on one
// core. A pack that takes only feature vectors is given one.
func Stages(ctx context.Context, pack *modelpack.Pack, meter *sensors.Meter) (Rows, error) {
	return run(ctx, pack, meter, func(w *workload) []job { return []job{w.reading(), w.extraction(), w.int8(1)} })
}

// All measures reading and features as Stages does, and then the network in
// float32, float16 and int8, on every number of cores up to that many.
func All(ctx context.Context, pack *modelpack.Pack, meter *sensors.Meter, cores int) (Rows, error) {
	return run(ctx, pack, meter, func(w *workload) []job { return append([]job{w.reading(), w.extraction()}, w.networks(cores)...) })
}

// A job is a row that is still to be measured.
type job struct {
	Row
	// newWorker returns one core's work, with its own memory.
	newWorker func() func()
}

func run(ctx context.Context, pack *modelpack.Pack, meter *sensors.Meter, jobs func(*workload) []job) (Rows, error) {
	w, err := newWorkload(pack)
	if err != nil {
		return nil, err
	}
	return measureAll(ctx, pack, meter, jobs(w))
}

func measureAll(ctx context.Context, pack *modelpack.Pack, meter *sensors.Meter, jobs []job) (rows Rows, _ error) {
	for i, j := range jobs {
		jobs[i] = job{} // which frees its input once it is done
		row := j.measure(ctx, meter)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		row.Model, row.Regions = pack.Model, pack.Recipe.Regions
		rows = append(rows, row)
	}
	return rows, nil
}

const (
	// batchTime makes starting the cores and reading the clock a negligible part of the work.
	batchTime = 10 * time.Millisecond
	// Without a meter, the time is the median of this many batches, or of
	// leastBatches once timingLimit has passed. A batch that is longer than that is timed just once.
	batches, leastBatches = 15, 3
	timingLimit           = 300 * time.Millisecond
)

func (j job) measure(ctx context.Context, meter *sensors.Meter) Row {
	workers := make([]func(), j.Cores)
	if j.Shared {
		workers = workers[:1]
	}
	for i := range workers {
		workers[i] = j.newWorker()
	}
	each := 1
	batch := func() {
		var group sync.WaitGroup
		for _, work := range workers {
			group.Go(func() {
				for range each {
					work()
				}
			})
		}
		group.Wait()
	}
	var took time.Duration
	if ctx.Err() == nil {
		took = timed(batch) // the first touches its memory, which only short work notices
	}
	for ctx.Err() == nil && took <= timingLimit {
		if took = timed(batch); took >= batchTime {
			break
		}
		each *= 2
	}
	row := j.Row
	if meter != nil {
		row.Cost, row.Err = meter.Characterise(ctx, batch)
	}
	switch {
	case row.Total.Measured():
	case took > timingLimit:
		row.Time = took
	default:
		row.Time = medianTime(ctx, batch)
	}
	row.Cost = row.Per(each * len(workers))
	return row
}

func medianTime(ctx context.Context, work func()) time.Duration {
	var times []time.Duration
	for start := time.Now(); len(times) < leastBatches || len(times) < batches && time.Since(start) < timingLimit; {
		if ctx.Err() != nil {
			return 0
		}
		times = append(times, timed(work))
	}
	return median(times)
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}
