package bench

import (
	"context"
	"encoding/csv"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var study = simulate.New(simulate.Config{Subjects: 24, Regions: 20})

func untrained(t *testing.T, name string) *modelpack.Pack {
	model := must(trainer.FindModel(name))
	return must(trainer.Untrained(t.Context(), must(study.Cohort(model.Features)), model))
}

func TestPrecisionsAgree(t *testing.T) {
	for _, name := range []string{"compact", "qcnn", "rowcnn"} {
		pack := untrained(t, name)
		single := dequantise(pack.Network)
		half := single.toFloat16()
		integer, float32s, float16s := pack.Network.NewRunner(), single.newRunner(), half.newRunner()
		features := make([]float32, connectome.Edges(pack.Recipe.Regions))
		var margins []float64
		var int8Gap, halfGap float64
		for i := range 24 {
			if err := pack.Recipe.NewExtractor().Extract(features, study.Scan(i)); err != nil {
				t.Fatal(err)
			}
			want := float64(float32s.run(features))
			margins = append(margins, want)
			int8Gap = max(int8Gap, math.Abs(pack.Network.Margin(integer.Run(features))-want))
			halfGap = max(halfGap, math.Abs(float64(float16s.run(features))-want))
		}
		span := slices.Max(margins) - slices.Min(margins)
		t.Logf("%s: margins span %.3g; int8 is off by %.2g of that, float16 by %.2g", name, span, int8Gap/span, halfGap/span)
		if !(int8Gap < 0.05*span && 0 < halfGap && halfGap < 0.005*span) {
			t.Errorf("%s: the precisions disagree, or float16 rounds nothing", name)
		}
		if got, want := single.bytes(), 4*pack.Network.Parameters(); got != want || float64(half.bytes()) > 0.52*float64(want) {
			t.Errorf("%s: %d bytes in float32 and %d in float16, for %d parameters", name, got, half.bytes(), want/4)
		}
	}
}

func TestCoresShareTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := job{Row{Cores: 4}, func() func() { return func() { time.Sleep(time.Millisecond) } }}
		if got := j.measure(t.Context(), nil).Time; got != time.Millisecond/4 {
			t.Errorf("four cores that each take 1 ms a scan gave %v", got)
		}
		j.Shared = true
		if got := j.measure(t.Context(), nil).Time; got != time.Millisecond {
			t.Errorf("four cores that take 1 ms over one scan gave %v", got)
		}
	})
}

func TestWithoutMeter(t *testing.T) {
	rows := must(All(t.Context(), untrained(t, "compact"), nil, 2))
	var text, table strings.Builder
	if err := errors.Join(rows.WriteText(&text), rows.WriteCSV(&table)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, record := range must(csv.NewReader(strings.NewReader(table.String())).ReadAll())[1:] {
		got = append(got, record[3]+"/"+record[4])
		if rows[i].Time <= 0 || record[7] != sensors.NotMeasured {
			t.Errorf("row %q", record)
		}
	}
	if strings.Join(got, " ") != "/1 /1 float32/1 float16/1 int8/1 float32/2 float16/2 int8/2" || strings.Count(text.String(), sensors.NotMeasured) != 16 {
		t.Errorf("got %q and\n%s", got, &text)
	}
}

func TestWithMeter(t *testing.T) {
	chip := ina219sim.New(ina219sim.Config{Load: ina219sim.Steady(5, 1)})
	meter := must(sensors.Open(chip.Register(t), 0x40, 0.1))
	defer meter.Close()
	meter.Plan = sensors.Plan{Window: 200 * time.Millisecond, Windows: 2}
	pack := untrained(t, "qcnn")

	for i, row := range must(Stages(t.Context(), pack, meter)) {
		watts := row.Total.Value / row.Time.Seconds()
		if row.Stage != []string{Reading, Features, Network}[i] || math.Abs(watts-5) > 0.05 || !strings.HasPrefix(row.AboveIdle.String(), "under") {
			t.Errorf("a steady 5 W gave %+v", row)
		}
	}

	chip.SetPresent(false)
	row := must(newWorkload(pack)).int8(1).measure(t.Context(), meter)
	var text strings.Builder
	if err := (Rows{row}).WriteText(&text); err != nil || row.Time <= 0 || !strings.Contains(text.String(), "4 windows discarded: no INA219 answers") {
		t.Errorf("without the chip: %v\n%s", err, &text)
	}
}

func TestPackOfGivenVectors(t *testing.T) {
	pack := untrained(t, "compact")
	pack.Recipe = &connectome.Recipe{Method: connectome.Given, Regions: pack.Recipe.Regions}
	pack.Profile = &profile.Profile{Features: profile.Pattern{Mean: pack.Network.Centre}}
	if w := must(newWorkload(pack)); !slices.Equal(w.features, pack.Network.Centre) {
		t.Errorf("got %v", w.features)
	}
}

func TestCancelled(t *testing.T) {
	pack := untrained(t, "compact")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if rows, err := Stages(ctx, pack, nil); rows != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestRaw(t *testing.T) {
	pack := untrained(t, "compact")
	if _, err := Raw(t.Context(), pack, nil, 1); !errors.Is(err, ErrNoTissue) {
		t.Errorf("without tissue maps: %v", err)
	}
	pack.Atlas = new(*pack.Atlas)
	pack.Atlas.Tissue = simulate.Tissue()
	cores := runtime.GOMAXPROCS(0)
	rows := must(Raw(t.Context(), pack, nil, 1))
	var stages []string
	for _, row := range rows {
		if stages = append(stages, row.Stage); row.Time <= 0 || row.Cores != 1 {
			t.Errorf("got %+v", row)
		}
	}
	if !slices.Equal(stages, []string{DICOM, Image, Realigning, Registering, Extracting, Denoising, RawScan}) || runtime.GOMAXPROCS(0) != cores {
		t.Errorf("got %q, and %d of %d cores are left", stages, runtime.GOMAXPROCS(0), cores)
	}
	if pixels := 2 * 64 * 64 * 34 * 200; rows[0].Bytes < pixels || rows[1].Bytes < pixels/4 {
		t.Errorf("the DICOM files have %d bytes, and the image %d", rows[0].Bytes, rows[1].Bytes)
	}
}
