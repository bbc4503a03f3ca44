// Package soc reads the processor's temperature, clock and throttling. Call
// [Read]. Whatever this machine does not offer reads as unknown.
package soc

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// Flags are the Raspberry Pi firmware's reasons for slowing the processor.
type Flags uint8

// The flags, in the firmware's order.
const (
	UnderVoltage Flags = 1 << iota
	ClockCapped
	Throttled
	TemperatureLimit

	allFlags    = 1<<iota - 1
	stickyShift = 16 // from a flag to its "has occurred" twin
)

func (f Flags) String() string {
	var names []string
	for bit, name := range []string{"under-voltage", "clock capped", "throttled", "temperature limit"} {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "no throttling"
	}
	return strings.Join(names, ", ")
}

// Health is the state of the processor at one moment.
type Health struct {
	// Celsius and MHz are zero if unknown.
	Celsius, MHz float64
	// Known says which flags this machine reports.
	Known Flags
	// Now holds at this moment. Past has held since the flags were last cleared,
	// which Linux asks the firmware to do every two seconds.
	Now, Past Flags
	// Cleared is what Linux found in the Past when it last cleared it. It keeps only under-voltage.
	Cleared Flags
}

// Since returns the flags that have held since an earlier reading. One that was
// already in the Past then does not count, as it may date from the boot.
func (h Health) Since(earlier Health) Flags {
	return earlier.Now | h.Now | h.Past&^earlier.Past | h.Cleared&^(earlier.Past|earlier.Cleared)
}

func (h Health) String() string {
	parts := []string{"temperature unknown", "clock unknown", "throttling unknown"}
	if h.Celsius != 0 {
		parts[0] = fmt.Sprintf("%.0f °C", h.Celsius)
	}
	if h.MHz != 0 {
		parts[1] = fmt.Sprintf("%.0f MHz", h.MHz)
	}
	if h.Now != 0 || h.Known == allFlags {
		parts[2] = h.Now.String()
	}
	return strings.Join(parts, ", ")
}

// A Board is where the readings come from.
type Board struct {
	// Root holds sys and proc.
	Root fs.FS
	// Firmware answers GET_THROTTLED. It may be nil.
	Firmware func() (uint32, error)
}

// This is the machine that the program runs on.
func This() Board { return Board{Root: os.DirFS("/"), Firmware: askFirmware} }

// Read returns this machine's health.
func Read() Health { return This().Read() }

// Read returns the board's health.
func (b Board) Read() Health {
	var h Health
	if milli, ok := b.number(b.find("sys/class/thermal/thermal_zone*/type", "cpu-thermal", "x86_pkg_temp"), "temp"); ok {
		h.Celsius = milli / 1000
	}
	// The first is what the hardware reports, and only root may read it.
	for _, name := range []string{"cpuinfo_cur_freq", "scaling_cur_freq"} {
		if kilo, ok := b.number(policies+"0", name); ok {
			h.MHz = kilo / 1000
			break
		}
	}
	if b.Firmware != nil {
		if bits, err := b.Firmware(); err == nil {
			h.Known, h.Now, h.Past = allFlags, Flags(bits&allFlags), Flags(bits>>stickyShift&allFlags)
		}
	}
	// The kernel's own alarm is read second, so that it has a dip that was cleared just before.
	if alarm, ok := b.number(b.find("sys/class/hwmon/hwmon*/name", "rpi_volt"), "in0_lcrit_alarm"); ok {
		if alarm != 0 {
			h.Cleared = UnderVoltage
		}
		if h.Known == 0 {
			h.Known, h.Now, h.Cleared = UnderVoltage, h.Cleared, 0
		}
	}
	return h
}

// Processor names the board or its processor, or is empty if Linux does not.
func (b Board) Processor() string {
	if model := b.text("sys/firmware/devicetree/base/model"); model != "" {
		return model
	}
	for line := range strings.Lines(b.text("proc/cpuinfo")) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// find returns the folder of the first matching file that holds one of the names.
func (b Board) find(pattern string, names ...string) string {
	files, _ := fs.Glob(b.Root, pattern) // the patterns are well formed
	for _, name := range names {
		for _, file := range files {
			if b.text(file) == name {
				return path.Dir(file)
			}
		}
	}
	return ""
}

func (b Board) number(dir, name string) (float64, bool) {
	if dir == "" {
		return 0, false
	}
	n, err := strconv.Atoi(b.text(path.Join(dir, name)))
	return float64(n), err == nil
}

// text is empty for a file that cannot be read.
func (b Board) text(name string) string {
	data, _ := fs.ReadFile(b.Root, name)
	return strings.Trim(string(data), " \n\x00")
}
