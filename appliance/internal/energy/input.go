package energy

import (
	"context"
	"io/fs"
	"math"
	"path"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
)

// sizeTolerance is how far the files of one protocol differ by their digits alone.
const sizeTolerance = 0.02

// A form is what decides the work on a visit's files, but for their size.
type form struct {
	pack                    *modelpack.Pack
	extension               string
	scans, runs, timePoints int
	preparation             connectome.Preparation
}

// An input is a visit whose work is repeated, and the rows of all visits of its form and size.
type input struct {
	form
	visit source.Visit
	bytes float64
	rows  []*batch.Row

	// stages are reading, features and network. They are empty unless all were measured.
	stages []repeated
}

type repeated struct {
	energy sensors.Energy
	scans  int
}

// addInputs files a visit's results for each pack. The scans of one file share
// its cost equally, so they get no figure unless they are all alike.
func addInputs(inputs []*input, visit source.Visit, rows []*batch.Row) []*input {
	bytes := size(visit)
	for len(rows) > 0 {
		first, n := rows[0], 1
		for n < len(rows) && rows[n].Pack == first.Pack {
			n++
		}
		own := rows[:n]
		if rows = rows[n:]; slices.ContainsFunc(own, func(row *batch.Row) bool { return row.Refused || row.Result.TimePoints != first.Result.TimePoints }) {
			continue
		}
		f := form{first.Pack, "", n, first.Runs, first.Result.TimePoints, first.Preparation}
		for _, run := range visit.Files {
			f.extension += path.Ext(run.Name)
		}
		i := slices.IndexFunc(inputs, func(in *input) bool { return in.form == f && math.Abs(bytes/in.bytes-1) <= sizeTolerance })
		if i < 0 {
			i, inputs = len(inputs), append(inputs, &input{form: f, visit: visit, bytes: bytes})
		}
		inputs[i].rows = append(inputs[i].rows, own...)
	}
	return inputs
}

// size is NaN, and so like no other, if it is not known.
func size(visit source.Visit) (bytes float64) {
	for _, run := range visit.Files {
		if run.Folder == nil {
			return math.NaN()
		}
		info, err := fs.Stat(run.Folder, path.Base(run.Name))
		if err != nil {
			return math.NaN()
		}
		bytes += float64(info.Size())
	}
	return bytes
}

// repeat does each stage of the visit's work again and again, on one core.
func (in *input) repeat(ctx context.Context, s *Scans) {
	runs, _, err := in.visit.Choose(ctx, s.options.Preference(in.pack))
	if err != nil || len(runs) != 1 {
		return
	}
	reader, scorer := source.Reader{Atlas: in.pack.Atlas, Strategy: in.pack.MeasuredOn().Strategy}, in.pack.NewScorer()
	scan, err := reader.First(ctx, runs[0])
	if err != nil {
		return
	}
	scan = new(*scan)
	scan.Values = slices.Clone(scan.Values)
	features, err := scorer.Features(scan)
	if err != nil {
		return
	}
	var failed bool
	runner := in.pack.Network.NewRunner()
	read := func() {
		reader.Checksum = source.NewChecksum(ctx, source.WhileReading)
		for _, err := range reader.Scans(ctx, runs[0]) {
			failed = failed || err != nil
		}
	}
	var stages []repeated
	for _, work := range []func(){read, func() { _, _ = scorer.Features(scan) }, func() { runner.Run(features) }} {
		energy, repetitions, err := s.repeat(ctx, work)
		if err != nil || failed {
			return
		}
		stages = append(stages, repeated{energy, repetitions})
	}
	stages[0].scans *= in.scans
	in.stages = stages
}

func (in *input) assign(costOf func(sensors.Energy) sensors.Cost) {
	if in.stages == nil {
		return
	}
	cost := func(stage int) sensors.Cost { return costOf(in.stages[stage].energy).Per(in.stages[stage].scans) }
	energy := &batch.Energy{Reading: cost(0), Features: cost(1), Network: cost(2)}
	for _, row := range in.rows {
		row.Energy = energy
	}
}
