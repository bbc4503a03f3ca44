//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/internal/appliance/firmware"
)

const (
	initPath      = "/gokrazy/init"
	guardArgument = "guard"
)

// tryUpdate hands over to an update that waits for its trial, and then does not
// return. gokrazy's own test boot would rewrite cmdline.txt three times, and
// leave nothing to notice that the new init hangs.
func tryUpdate() error {
	for dir, kind := range map[string]string{"/dev": "devtmpfs", "/sys": "sysfs"} {
		if err := unix.Mount(kind, dir, kind, 0, ""); err != nil && !errors.Is(err, unix.EBUSY) {
			return fmt.Errorf("mounting %s: %w", dir, err)
		}
	}
	card, err := firmware.OpenCard()
	if err != nil {
		return err
	}
	if try, err := card.BeginTrial(); !try {
		return err
	}
	log.Print("init: trying new firmware")
	prefix, _, err := firmware.RootPartition()
	if err != nil {
		return err
	}
	if err := unix.Mount(fmt.Sprint("/dev/", prefix, card.Live.Other()), "/mnt", "squashfs", unix.MS_RDONLY, ""); err != nil {
		return fmt.Errorf("mounting the new root: %w", err)
	}
	// The guard is this, the proven program, and keeps this root.
	guard := exec.Command(initPath, guardArgument)
	guard.Stderr = os.Stderr
	if err := guard.Start(); err != nil {
		return errors.Join(err, unix.Unmount("/mnt", 0))
	}
	log.Print("init: the new firmware does not start: ", switchRoot("/mnt"))
	restart()
	return nil
}

// switchRoot returns only if it fails.
func switchRoot(dir string) error {
	if err := unix.Chdir(dir); err != nil {
		return err
	}
	if err := unix.Mount(".", "/", "", unix.MS_MOVE, ""); err != nil {
		return err
	}
	if err := unix.Chroot("."); err != nil {
		return err
	}
	return unix.Exec(initPath, []string{initPath}, os.Environ())
}

// guardTrial restarts the device unless the new firmware is accepted in time.
func guardTrial() {
	card, err := firmware.OpenCard()
	if err != nil {
		log.Print("init: ", err)
	}
	if err != nil || !card.Guard() {
		log.Print("init: the new firmware has not come up healthy")
		restart()
	}
}

// restart does not flush, which could hang. /perm has a journal.
func restart() {
	log.Fatal("init: restarting: ", unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART))
}
