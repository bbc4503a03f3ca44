package soc

import (
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

// dipping reads a board with one instant of under-voltage. As in Linux, the
// sticky flag moves to the alarm on every second second, and stays there for two.
func dipping(boot time.Time, dip time.Duration) func() Health {
	const period = 2 * time.Second
	cleared := dip.Truncate(period) + period
	return func() Health {
		now, alarm, bits := time.Since(boot), "0", uint32(0)
		switch {
		case dip <= now && now < cleared:
			bits = uint32(UnderVoltage) << stickyShift
		case cleared <= now && now < cleared+period:
			alarm = "1"
		}
		return Board{Firmware: func() (uint32, error) { return bits, nil }, Root: fstest.MapFS{
			"sys/class/hwmon/hwmon1/name":            {Data: []byte("rpi_volt")},
			"sys/class/hwmon/hwmon1/in0_lcrit_alarm": {Data: []byte(alarm)},
		}}.Read()
	}
}

func TestWatchSeesEveryDipInItsSpanAndNoOther(t *testing.T) {
	const start, end = 3100 * time.Millisecond, 9 * time.Second
	for dip := 5 * time.Millisecond; dip < end+time.Second; dip += 70 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			read := dipping(time.Now(), dip)
			time.Sleep(start)
			stop := Watch(read)
			time.Sleep(end - start)
			if got := stop(); (got == UnderVoltage) != (start < dip && dip < end) || stop() != got {
				t.Errorf("a dip at %v gives %v", dip, got)
			}
		})
	}
}
