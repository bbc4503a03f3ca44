package batch

import (
	"context"
	"sync"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

func (o Options) hashing(spareCore bool) source.Hashing {
	switch {
	case spareCore:
		return source.OnSpareCore
	case o.ChecksumsLater:
		return source.Afterwards
	}
	return source.WhileReading
}

// scoreAndHash hashes each of a visit's files once, however many packs read it.
func (w *worker) scoreAndHash(ctx context.Context, visit source.Visit, newChecksum func() *source.Checksum) []Row {
	checksums := map[string]*source.Checksum{}
	rows := w.score(ctx, visit, func(run source.Run) *source.Checksum {
		if checksums[run.Name] == nil {
			checksums[run.Name] = newChecksum()
		}
		return checksums[run.Name]
	})
	wanted := map[*source.Checksum]bool{}
	for i := range rows {
		if wanted[rows[i].checksum] = true; !w.ChecksumsLater {
			rows[i].addChecksum()
		}
	}
	for _, checksum := range checksums {
		if !wanted[checksum] {
			checksum.Abandon()
		}
	}
	return rows
}

func (r *Row) addChecksum() {
	if r.checksum != nil {
		r.SHA256, r.checksum = r.checksum.Sum(), nil
	}
}

// AddChecksums fills in each row's SHA256 on all cores, after [Options.ChecksumsLater].
// The files must still be there. progress, if set, is called by one goroutine at a time.
func AddChecksums(rows []Row, progress func(done, total int)) {
	var counting sync.Mutex
	done := 0
	parallel.Chunks(len(rows), min(kernel.SHA256Lanes, len(rows)/parallel.Workers()+1), func(_, from, to int) {
		var group []*source.Checksum
		for _, row := range rows[from:to] {
			if row.checksum != nil {
				group = append(group, row.checksum)
			}
		}
		source.StartTogether(group)
		for i := from; i < to; i++ {
			rows[i].addChecksum()
		}
		counting.Lock()
		defer counting.Unlock()
		if done += to - from; progress != nil {
			progress(done, len(rows))
		}
	})
}
