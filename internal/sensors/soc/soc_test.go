package soc

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func files(contents map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range contents {
		fsys[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return fsys
}

var pi = files(map[string]string{
	"sys/firmware/devicetree/base/model":     "Raspberry Pi 4 Model B Rev 1.5\x00",
	"sys/class/thermal/thermal_zone0/type":   "acpitz\n",
	"sys/class/thermal/thermal_zone0/temp":   "20000\n",
	"sys/class/thermal/thermal_zone1/type":   "cpu-thermal\n",
	"sys/class/thermal/thermal_zone1/temp":   "61250\n",
	"sys/class/hwmon/hwmon0/name":            "cpu_thermal\n",
	"sys/class/hwmon/hwmon1/name":            "rpi_volt\n",
	"sys/class/hwmon/hwmon1/in0_lcrit_alarm": "1\n",
	policies + "0/cpuinfo_cur_freq":          "600000\n",
	policies + "0/scaling_cur_freq":          "1800000\n",
})

func TestRead(t *testing.T) {
	answer := func(bits uint32, err error) func() (uint32, error) {
		return func() (uint32, error) { return bits, err }
	}
	for text, c := range map[string]struct {
		board Board
		want  Health
	}{
		"61 °C, 600 MHz, no throttling":                          {Board{pi, answer(0x20000, nil)}, Health{61.25, 600, allFlags, 0, ClockCapped, UnderVoltage}},
		"61 °C, 600 MHz, under-voltage, throttled":               {Board{pi, answer(0x50005, nil)}, Health{61.25, 600, allFlags, UnderVoltage | Throttled, UnderVoltage | Throttled, UnderVoltage}},
		"61 °C, 600 MHz, under-voltage":                          {Board{pi, answer(0, errors.ErrUnsupported)}, Health{61.25, 600, UnderVoltage, UnderVoltage, 0, 0}},
		"temperature unknown, clock unknown, throttling unknown": {Board{Root: files(nil)}, Health{}},
		"temperature unknown, 2400 MHz, throttling unknown":      {Board{Root: files(map[string]string{policies + "0/cpuinfo_cur_freq": "<unknown>\n", policies + "0/scaling_cur_freq": "2400000\n"})}, Health{MHz: 2400}},
	} {
		if got := c.board.Read(); got != c.want || got.String() != text {
			t.Errorf("got %#v (%s), want %#v (%s)", got, got, c.want, text)
		}
	}
}

func TestOnlyNewStickyFlagsCount(t *testing.T) {
	earlier := Health{Past: UnderVoltage}
	if got := (Health{Past: UnderVoltage | Throttled}).Since(earlier); got != Throttled {
		t.Errorf("got %s", got)
	}
	if got := (Health{Now: UnderVoltage, Past: UnderVoltage}).Since(earlier); got != UnderVoltage {
		t.Errorf("got %s", got)
	}
}

func TestProcessor(t *testing.T) {
	for want, root := range map[string]fstest.MapFS{
		"Raspberry Pi 4 Model B Rev 1.5": pi,
		"Some CPU @ 2GHz":                files(map[string]string{"proc/cpuinfo": "model\t\t: 85\nmodel name\t: Some CPU @ 2GHz\n"}),
		"":                               files(nil),
	} {
		if got := (Board{Root: root}).Processor(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPerformanceIsUndone(t *testing.T) {
	root := t.TempDir()
	if _, err := performance(root); err == nil {
		t.Error("no error without a governor")
	}
	const first, second = policies + "0/scaling_governor", policies + "4/scaling_governor"
	if err := os.CopyFS(root, files(map[string]string{first: "ondemand\n", second: "powersave\n"})); err != nil {
		t.Fatal(err)
	}
	want := func(governors string) {
		t.Helper()
		b := Board{Root: os.DirFS(root)}
		if got := b.text(first) + " " + b.text(second); got != governors {
			t.Errorf("got %q, want %q", got, governors)
		}
	}
	restore, err := performance(root)
	if err != nil {
		t.Fatal(err)
	}
	want("performance performance")
	if err := restore(); err != nil {
		t.Fatal(err)
	}
	want("ondemand powersave")

	if err := os.MkdirAll(filepath.Join(root, policies+"8", "scaling_governor"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := performance(root); err == nil {
		t.Error("no error for a governor that cannot be set")
	}
	want("ondemand powersave")
}
