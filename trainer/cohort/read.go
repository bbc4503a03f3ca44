package cohort

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"sync/atomic"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/labels"
)

// An entry is a scan on its way to being a member.
type entry struct {
	Member
	run         string // the name of its run
	name        string // within the file, if it is more than a row's number
	indexed     bool   // the file's names are 0, 1, 2…, as pandas adds them
	alone       bool   // the file holds no other
	label       string
	diagnosis   labels.Diagnosis
	fingerprint string
	prepared    connectome.Preparation
	denoised    bool   // by boldbox
	digest      uint64 // of the values, however they were written
	refusal     error
	leftOut     []string // the runs of its visit that were refused
}

// ownID is the id of a vector that has no row in a label table.
func (e *entry) ownID() string {
	if e.name == "" || e.indexed {
		return e.File
	}
	return e.name
}

// centred puts the scan's correlations, or its vector, in dst, less their mean.
func (e *entry) centred(dst, ones []float32) []float32 {
	if e.Vector != nil {
		copy(dst, e.Vector)
	} else {
		e.Connectivity.Correlations(dst)
	}
	kernel.Axpy(dst, -kernel.Dot(dst, ones)/float32(len(dst)), ones)
	return dst
}

// read reduces every scan on all cores, and notes those that are refused.
func (l *loader) read(ctx context.Context, runs []source.Run) ([]entry, error) {
	if l.tooMany(len(runs)) {
		return nil, l.errTooMany()
	}
	var scans atomic.Int64 // a file may hold many
	more := func() bool { return !l.tooMany(int(scans.Add(1))) && ctx.Err() == nil }
	byFile := make([][]entry, len(runs))
	source.ReadAll(ctx, runs, l.Cohort.Atlas, l.strategy(), l.Progress, func(_, i int, scans source.Scans) {
		byFile[i] = l.readFile(runs[i].Name, scans, more)
	})
	if l.tooMany(int(scans.Load())) {
		return nil, l.errTooMany()
	}
	entries := slices.Concat(byFile...)
	for _, e := range entries {
		for _, text := range e.leftOut {
			l.leaveOut("a refused run of a visit that has others", 1, "%s: %s", e.File, text)
		}
	}
	return l.dropRefused(entries), ctx.Err()
}

// dropRefused notes the scans that have been refused, and returns the rest.
func (l *loader) dropRefused(entries []entry) []entry {
	return slices.DeleteFunc(entries, func(e entry) bool {
		if e.refusal != nil {
			l.refuse(e.File, e.refusal)
		}
		return e.refusal != nil
	})
}

func (l *loader) tooMany(scans int) bool { return l.MaxScans > 0 && scans > l.MaxScans }

func (l *loader) errTooMany() error {
	return fmt.Errorf("%s holds more scans than the limit of %d: take some out", l.root, l.MaxScans)
}

// readFile asks more before it keeps each scan.
func (l *loader) readFile(file string, scans source.Scans, more func() bool) []entry {
	var entries []entry
	indexed := true
	for scan, err := range scans {
		if !more() {
			break
		}
		e := entry{run: file, refusal: err}
		e.File = file
		if errors.Is(err, source.ErrIncomplete) {
			return []entry{e} // what was read before cannot be trusted
		}
		if scan != nil && scan.Name != "" {
			e.File = file + ": " + scan.Name
			if scan.Name != fmt.Sprint("row ", len(entries)+1) {
				e.name = scan.Name
			}
			indexed = indexed && (err != nil || e.name == fmt.Sprint(len(entries))) // a damaged row may have lost its number
		}
		if err == nil {
			e.refusal = l.reduce(&e, scan)
		}
		entries = append(entries, e)
	}
	for i := range entries {
		entries[i].alone, entries[i].indexed = len(entries) == 1, indexed && entries[i].name != ""
	}
	return entries
}

// largestFeature keeps training's sums of squares within float32.
const largestFeature = 1e9

// reduce keeps what training needs of a scan, whose buffers are soon reused.
func (l *loader) reduce(e *entry, scan *connectome.Scan) (err error) {
	if err := l.score(e, scan); err != nil {
		return err
	}
	e.leftOut = scan.LeftOut
	e.TimePoints, e.label, e.fingerprint, e.digest = scan.TimePoints, scan.Label, scan.Fingerprint, digest(scan.Values)
	e.RepetitionTime, e.prepared, e.denoised = scan.RepetitionTime, scan.Preparation, scan.Denoised
	if scan.Kind != connectome.Vector {
		e.Connectivity, err = l.Method.Connectivity(scan)
		if err != nil || l.KeepPoor {
			return err
		}
		return e.Connectivity.Check()
	}
	e.Vector = make([]float32, len(scan.Values))
	for i, value := range scan.Values {
		switch {
		case math.IsNaN(value) || math.IsInf(value, 0):
			return fmt.Errorf("feature %d is missing or not finite", i+1)
		case math.Abs(value) > largestFeature:
			return fmt.Errorf("feature %d is %g, and the limit is ±%g", i+1, value, largestFeature)
		}
		e.Vector[i] = float32(value)
	}
	return nil
}

var digestSeed = maphash.MakeSeed()

// digest tells scans apart within one run. Two of 100,000 share one by chance in under one run in a billion.
func digest(values []float64) uint64 {
	const batch = 512
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	var buffer [8 * batch]byte
	for chunk := range slices.Chunk(values, batch) {
		for i, value := range chunk {
			binary.LittleEndian.PutUint64(buffer[8*i:8*i+8], math.Float64bits(value))
		}
		_, _ = hash.Write(buffer[:8*len(chunk)]) // it never fails
	}
	return hash.Sum64()
}
