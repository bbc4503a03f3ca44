package selftest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boldbox/boldbox/internal/modelpack/bench"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

const (
	mostCores     = 4
	uplinkTimeout = 30 * time.Second
)

func (s *session) checks() []check {
	checks := []check{
		{name: "display", run: s.checkDisplay, pattern: true}, // first, while somebody is watching
		{name: "kernel", run: checkKernel},
		{name: "USB", run: s.checkStick},
		{name: "card", run: s.checkCard},
		{name: "I2C and INA219", run: s.checkSensor},
		{name: "uplink", run: s.checkUplink},
	}
	for _, pack := range s.Packs() {
		checks = append(checks, check{name: "pack " + pack.ID(), run: func(ctx context.Context) (string, error) {
			table, err := s.benchmark(ctx, pack, bench.All)
			return pack.Name + ", " + table, errors.Join(pack.SelfTest(), err)
		}})
	}
	return append(checks,
		check{name: "reference network", run: func(ctx context.Context) (string, error) { return s.benchmark(ctx, s.Reference, bench.All) }},
		check{name: "raw scan", run: s.checkRaw},
		check{name: "processor", run: s.checkProcessor}, // last, when it is hot
	)
}

func (s *session) checkDisplay(ctx context.Context) (string, error) {
	mode, err := s.Screen()
	if err != nil {
		return mode + "\nConnect the monitor and switch it on before the Pi. If that does not help, try the other HDMI socket.", err
	}
	pause(ctx, s.pattern)
	return mode + "\nOnly an eye can judge the picture: four bars that fade to black, each in the colour of its name, within a whole white frame.", nil
}

func checkKernel(context.Context) (string, error) {
	agrees := kernel.Verify()
	if len(agrees) == 0 {
		return "", absent{errors.New("no SIMD back end, so plain Go is in use")}
	}
	names, inUse := slices.Sorted(maps.Keys(agrees)), kernel.Backend()+" is in use"
	for _, name := range names {
		if !agrees[name] {
			return inUse, fmt.Errorf("%s gives other answers than its Go twin", name)
		}
	}
	return "the Go twin gives the same bits as " + strings.Join(names, " and ") + "; " + inUse, nil
}

func (s *session) checkSensor(ctx context.Context) (found string, err error) {
	s.Meter(s.plan, func(meter *sensors.Meter, absence error) {
		if err = absence; err != nil {
			return
		}
		window := meter.Start()
		pause(ctx, s.plan.Window)
		var energy sensors.Energy
		if energy, err = window.Stop(); err == nil {
			found = fmt.Sprintf("the board draws %.2f W at rest", energy.Joules/energy.Duration.Seconds())
		}
	})
	switch {
	case errors.Is(err, sensors.ErrNoBus):
		return "A Pi has this bus with or without a sensor. Is dtparam=i2c_arm=on in config.txt?", err
	case errors.Is(err, sensors.ErrNoChip):
		return "The bus is there. If a sensor is fitted, check its four wires and its address.", absent{err}
	}
	return found, err
}

func (s *session) checkUplink(ctx context.Context) (string, error) {
	if s.Uplink == nil {
		return "", absent{errors.New("not set up")}
	}
	ctx, cancel := context.WithTimeout(ctx, uplinkTimeout)
	defer cancel()
	return s.Uplink(ctx)
}

// checkRaw measures the first pack that takes raw scans, or else the reference.
func (s *session) checkRaw(ctx context.Context) (string, error) {
	packs := slices.Concat(s.Packs(), []*modelpack.Pack{s.Reference})
	i := slices.IndexFunc(packs, bench.TakesRaw)
	switch {
	case i < 0:
		return "", absent{errors.New("no pack has tissue maps")}
	case s.Quick && !s.onPi():
		return "", absent{errors.New("the quick test measures one only on a Raspberry Pi, since an emulator takes minutes")}
	}
	return s.benchmark(ctx, packs[i], bench.Raw)
}

type benchmarker func(ctx context.Context, pack *modelpack.Pack, meter *sensors.Meter, cores int) (bench.Rows, error)

// benchmark fails if a sensor is there but some row has no energy.
func (s *session) benchmark(ctx context.Context, pack *modelpack.Pack, measure benchmarker) (found string, err error) {
	governor := "with the performance governor"
	restore, refusal := s.Performance()
	if refusal != nil {
		governor = "without the performance governor: " + refusal.Error()
	} else {
		defer func() { err = errors.Join(err, restore()) }()
	}
	cores := min(mostCores, parallel.Workers())
	var rows bench.Rows
	s.Meter(s.plan, func(meter *sensors.Meter, _ error) { rows, err = measure(ctx, pack, meter, cores) })
	if err != nil {
		return pack.Model, err
	}
	var text strings.Builder
	if whole := rows[len(rows)-1]; whole.Stage == bench.RawScan {
		fmt.Fprintf(&text, "%s, energy %s, with %s on %d cores, %s\n", wording.Duration(whole.Time), whole.Total, pack.Model, cores, governor)
	} else {
		fmt.Fprintf(&text, "%s on 1 to %d cores, %s\n", pack.Model, cores, governor)
	}
	err = rows.WriteText(&text)
	if i := slices.IndexFunc(rows, func(r bench.Row) bool { return r.Err != nil }); i >= 0 {
		err = fmt.Errorf("some energy was not measured: %w", rows[i].Err)
	}
	return text.String(), err
}

func (s *session) checkProcessor(context.Context) (string, error) {
	after := s.Board.Read()
	if after == (soc.Health{}) {
		return "", absent{errors.New("this board tells nothing of its temperature, clock or supply")}
	}
	found := fmt.Sprintf("before the benchmarks %s; after them %s", s.before, after)
	flags := s.flags()
	switch {
	case flags&soc.UnderVoltage != 0:
		return found + "\nUse a 5.1 V, 3 A supply, and short, thick wires through a shunt of 0.02 to 0.05 ohms.", fmt.Errorf("%s during the test", flags)
	case flags != 0:
		return found + "\nFit a heat sink or a fan.", fmt.Errorf("%s during the test", flags)
	}
	return found, nil
}

func pause(ctx context.Context, d time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	<-ctx.Done()
}
