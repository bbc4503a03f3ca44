package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/modelpack/bench"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/simulate"
)

const (
	piCores             = 4
	defaultBenchRegions = 200
	// leastBenchRegions fits rowcnn's tallest filter. At mostBenchRegions, qcnn has 64 million weights.
	leastBenchRegions, mostBenchRegions = 8, 1000
)

type benchCmd struct {
	Pack        string   `arg:"" optional:"" help:"A model pack. Without one, each architecture with random weights."`
	Model       []string `placeholder:"NAME" help:"Only these architectures: compact, qcnn, qcnn-pruned or rowcnn."`
	Regions     *int     `placeholder:"N" help:"Their atlas's size. The default is 200."`
	Cores       *int     `placeholder:"N" help:"Use from one to this many cores. The default is up to four."`
	Raw         *bool    `negatable:"" help:"Add the stages of a scan from the scanner. That is the default, but for --model, --regions or a pack without tissue maps."`
	Performance bool     `help:"Hold the processor at its highest clock meanwhile. This needs root on Linux."`
	CSV         bool     `name:"csv" help:"Write CSV."`

	Sensor sensorFlags `embed:"" group:"Energy"`
}

type sensorFlags struct {
	SensorBus      string        `placeholder:"BUS" help:"The I2C bus of an INA219 in this machine's supply: 1 on a Pi."`
	SensorAddress  uint16        `default:"0x40" help:"Its address."`
	ShuntOhms      float64       `default:"0.1" help:"The resistance of its shunt."`
	ShuntTolerance float64       `default:"1" help:"The shunt's tolerance, in per cent."`
	Window         time.Duration `default:"10s" help:"How long each stage is repeated."`
	Windows        int           `default:"5" help:"How many times over."`
}

// open returns nil if no sensor was asked for.
func (f sensorFlags) open() (*sensors.Meter, error) {
	plan := sensors.Plan{Window: f.Window, Windows: f.Windows}
	if !(0 <= f.ShuntTolerance && f.ShuntTolerance <= 20) {
		return nil, fmt.Errorf("--shunt-tolerance is from 0 to 20 per cent, not %g", f.ShuntTolerance)
	}
	if err := plan.Validate(); err != nil || f.SensorBus == "" {
		return nil, err
	}
	meter, err := sensors.Open(f.SensorBus, f.SensorAddress, f.ShuntOhms)
	if err != nil {
		return nil, err
	}
	meter.Plan, meter.ShuntTolerance = plan, f.ShuntTolerance/100
	notify("each row takes about %s; leave this machine otherwise idle", plan.Duration())
	return meter, nil
}

func (c benchCmd) Run(ctx context.Context, h *home) (err error) {
	cores := *cmp.Or(c.Cores, new(min(piCores, parallel.Workers())))
	if cores < 1 || cores > parallel.Workers() {
		return fmt.Errorf("--cores is from 1 to %d on this machine, not %d", parallel.Workers(), cores)
	}
	meter, err := c.Sensor.open()
	if err != nil {
		return err
	}
	if meter != nil {
		defer meter.Close()
	}
	packs, err := c.packs(ctx, h)
	if err != nil {
		return err
	}
	raw := *cmp.Or(c.Raw, new(c.Model == nil && c.Regions == nil && bench.TakesRaw(packs[0])))
	if raw && !bench.TakesRaw(packs[0]) {
		return bench.ErrNoTissue
	}
	if c.Performance {
		var restore func() error
		if restore, err = soc.Performance(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	var rows bench.Rows
	for _, pack := range packs {
		pack.Model = printable(pack.Model)
		notify("measuring %s", pack.Model)
		more, err := bench.All(ctx, pack, meter, cores)
		if err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	if raw {
		notify("measuring a raw scan")
		more, err := bench.Raw(ctx, packs[0], meter, cores)
		if err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	if c.CSV {
		return rows.WriteCSV(os.Stdout)
	}
	return rows.WriteText(os.Stdout)
}

func (c benchCmd) packs(ctx context.Context, h *home) (packs []*modelpack.Pack, err error) {
	if c.Pack != "" {
		if c.Model != nil || c.Regions != nil {
			return nil, errors.New("a pack has its own model and regions: leave out either the pack, or --model and --regions")
		}
		pack, err := h.openPack(c.Pack)
		return []*modelpack.Pack{pack}, err
	}
	regions := *cmp.Or(c.Regions, new(defaultBenchRegions))
	if regions < leastBenchRegions || regions > mostBenchRegions {
		return nil, fmt.Errorf("--regions is from %d to %d, not %d", leastBenchRegions, mostBenchRegions, regions)
	}
	models, err := c.models()
	if err != nil {
		return nil, err
	}
	// The scans are long enough for a few of them to give a reference of full rank.
	study := simulate.New(simulate.Config{Subjects: 4, Sites: 1, Regions: regions, TimePoints: max(regions, connectome.MinTimePoints)})
	study.Atlas().Tissue = simulate.Tissue()
	for _, model := range models {
		cohort, err := study.Cohort(model.Features)
		if err != nil {
			return nil, err
		}
		pack, err := trainer.Untrained(ctx, cohort, model)
		if err != nil {
			return nil, err
		}
		packs = append(packs, pack)
	}
	return packs, nil
}

func (c benchCmd) models() (models []trainer.Model, err error) {
	for _, name := range c.Model {
		model, err := trainer.FindModel(name)
		if err = cmp.Or(err, model.Packable()); err != nil {
			return nil, err
		}
		models = append(models, model)
	}
	if models == nil {
		models = slices.DeleteFunc(trainer.Models(), func(m trainer.Model) bool { return m.Network == nil })
	}
	return models, nil
}
