//go:build linux

// I2cfuse puts a simulated INA219 behind /dev/i2c-1 in an emulated device, so
// that the shipped program and periph's real path can be tested. Name it as a
// rig.Machine's Guest; no card holds it.
//
// The load follows the guest's use of its processors. Its watts are made up.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/hwtest/rig/guest"
)

// sampleEvery spans several of the 10 ms steps of /proc/uptime.
const sampleEvery = 50 * time.Millisecond

func main() {
	if os.Getpid() == 1 {
		log.Fatal("i2cfuse: ", guest.HandOver())
	}
	log.Fatal("i2cfuse: ", serve())
}

func serve() error {
	var share atomic.Uint64 // the bits of a float
	chip := ina219sim.New(ina219sim.Config{NoiseVolts: 20e-6, Load: func(time.Duration) (float64, float64) {
		return ina219sim.BoardVolts, ina219sim.BoardAmps(math.Float64frombits(share.Load()))
	}})
	// The card's init mounts /dev afresh, which shows the same files but not the
	// mounts on them. So the bus is a link into this process's own root.
	const folder = "/i2c"
	if err := errors.Join(os.Symlink(fmt.Sprintf("/proc/%d/root%s/bus", os.Getpid(), folder), "/dev/i2c-1"), os.Mkdir(folder, 0o755)); err != nil {
		return err
	}
	if _, err := fs.Mount(folder, &root{chip: chip}, &fs.Options{MountOptions: fuse.MountOptions{DirectMountStrict: true}}); err != nil {
		return err
	}
	// Linux times idleness exactly, whereas it counts work in ticks, which a busy host drops.
	var lastUptime, lastIdle float64
	for tick := time.Tick(sampleEvery); ; <-tick {
		uptime, idle, err := clocks()
		if err != nil {
			return err
		}
		if uptime > lastUptime {
			busy := 1 - (idle-lastIdle)/(uptime-lastUptime)/float64(runtime.NumCPU())
			share.Store(math.Float64bits(busy))
			lastUptime, lastIdle = uptime, idle
		}
	}
}

// clocks returns seconds. The idle ones are summed over all cores.
func clocks() (uptime, idle float64, err error) {
	text, err := os.ReadFile("/proc/uptime")
	if err == nil {
		_, err = fmt.Sscan(string(text), &uptime, &idle)
	}
	return uptime, idle, err
}
