//go:build linux

// I2cfuse puts a simulated INA219 behind /dev/i2c-1 in an emulated device, so
// that the shipped program and periph's real path can be tested. Name it as a
// rig.Machine's Guest; no card holds it.
//
// The load is high while that program is at work. Its watts are made up.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/hwtest/rig/guest"
)

func main() {
	if os.Getpid() == 1 {
		log.Fatal("i2cfuse: ", guest.HandOver())
	}
	log.Fatal("i2cfuse: ", serve())
}

func serve() error {
	board := new(load)
	chip := ina219sim.New(ina219sim.Config{NoiseVolts: 20e-6, Load: board.draw})
	// The card's init mounts /dev afresh, which shows the same files but not the
	// mounts on them. So the bus is a link into this process's own root.
	const folder = "/i2c"
	if err := errors.Join(os.Symlink(fmt.Sprintf("/proc/%d/root%s/bus", os.Getpid(), folder), "/dev/i2c-1"), os.Mkdir(folder, 0o755)); err != nil {
		return err
	}
	if _, err := fs.Mount(folder, &root{bus: &bus{chip: chip, load: board}}, &fs.Options{MountOptions: fuse.MountOptions{DirectMountStrict: true}}); err != nil {
		return err
	}
	board.follow()
	return nil
}
