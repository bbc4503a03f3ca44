package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
	"github.com/boldbox/boldbox/internal/connectome/extract"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

// The stages of a scan from the scanner. It is read as either DICOM or an
// image, and RawScan is all the way from DICOM files to the network's outputs.
const (
	DICOM       = "dicom"
	Image       = "image"
	Realigning  = "realigning"
	Registering = "registering"
	Extracting  = "extracting"
	Denoising   = "denoising"
	RawScan     = "raw-scan"
)

// ErrNoTissue is why a pack has no figures for a raw scan.
var ErrNoTissue = errors.New("the pack has no tissue maps, so it cannot score a raw scan")

// TakesRaw reports whether [Raw] can measure a pack.
func TakesRaw(pack *modelpack.Pack) bool { return pack.Reads() == modelpack.Exports }

// Raw measures each stage of a synthetic scan from the scanner, and then the
// whole. The program is held to that many cores meanwhile, which share the one scan.
func Raw(ctx context.Context, pack *modelpack.Pack, meter *sensors.Meter, cores int) (Rows, error) {
	if !TakesRaw(pack) {
		return nil, ErrNoTissue
	}
	if cores < runtime.GOMAXPROCS(0) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	}
	w := &rawWorkload{pack: pack}
	jobs, err := w.jobs(ctx, cores)
	var rows Rows
	if err == nil {
		rows, err = measureAll(ctx, pack, meter, jobs)
	}
	if err = cmp.Or(err, w.failure); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the synthetic raw scan: %w", err))
	}
	return rows, nil
}

// A rawWorkload holds one raw run as the input of each stage.
type rawWorkload struct {
	pack *modelpack.Pack
	*export
	extracted extract.Result
	// failure is the first of any repetition, whose time would mean nothing.
	failure error
}

func (w *rawWorkload) jobs(ctx context.Context, cores int) (_ []job, err error) {
	if w.export, err = newExport(ctx, w.pack.Atlas); err != nil {
		return nil, err
	}
	var steps extract.Steps
	extractor := extract.New(w.pack.Atlas)
	err = w.withRun(ctx, func(run extract.Run) (err error) {
		w.extracted, err = extractor.Extract(ctx, run, func(extract.Stage, float64) {})
		return err
	})
	if err == nil {
		err = w.withRun(ctx, func(run extract.Run) (err error) {
			steps, err = extractor.Steps(ctx, run)
			return err
		})
	}
	if err == nil {
		err = w.score(ctx) // an atlas's first scan also makes its template
	}
	stage := func(name string, bytes int, work func()) job {
		return job{Row{Stage: name, Cores: cores, Shared: true, Bytes: bytes}, func() func() { return work }}
	}
	checked := func(work func(context.Context) error) func() {
		return func() { w.failure = cmp.Or(w.failure, work(ctx)) }
	}
	tissue := w.pack.Atlas.Tissue
	return []job{
		stage(DICOM, w.bytes, checked(w.readDICOM)),
		stage(Image, w.imageBytes(), checked(w.readImage)),
		stage(Realigning, 0, steps.Realign),
		stage(Registering, len(tissue.Grey)+len(tissue.White)+len(tissue.Fluid), steps.Register),
		stage(Extracting, 0, steps.Sample),
		stage(Denoising, 0, checked(w.denoise)),
		stage(RawScan, w.bytes, checked(w.score)),
	}, err
}

func (w *rawWorkload) denoise(context.Context) error {
	scan := &connectome.Scan{
		Regions: len(w.pack.Atlas.Regions), TimePoints: rawVolumes - w.extracted.Unsteady, Values: slices.Clone(w.extracted.Regions),
		History: connectome.History{RepetitionTime: rawRepetitionTime},
	}
	strategy, _ := denoise.Named(w.pack.MeasuredOn().Strategy)
	return strategy.Prepare(scan, new(w.extracted.Confounds))
}

// score goes the way of a stick's scan. It leaves out the checks against the
// pack's training scans, which would refuse this one.
func (w *rawWorkload) score(ctx context.Context) error {
	runs, err := source.Find(w.mosaics)
	if err != nil {
		return err
	}
	reader := source.Reader{Atlas: w.pack.Atlas, Strategy: w.pack.MeasuredOn().Strategy}
	scan, err := reader.First(ctx, runs[0])
	if err != nil {
		return err
	}
	features := make([]float32, connectome.Edges(w.pack.Recipe.Regions))
	err = w.pack.Recipe.NewExtractor().Extract(features, scan)
	w.pack.Network.NewRunner().Run(features)
	return err
}
