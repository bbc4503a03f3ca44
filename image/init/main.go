//go:build linux

// Init is the first process on a card. It brings gokrazy up, mounts the boot
// partition read-only, and keeps the appliance running.
//
// It opens nothing to the outside. gokrazy serves its web interface only when
// the root holds a password file, and ours holds none.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"

	"github.com/gokrazy/gokrazy"
	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/appliance/settings"
)

func main() {
	log.SetFlags(0) // the clock is wrong
	if err := start(); err != nil {
		log.Fatal("init: ", err) // the kernel then restarts the device
	}
	select {}
}

func start() error {
	if err := gokrazy.Boot("boldbox"); err != nil {
		return err
	}
	if err := closeConsole(); err != nil {
		return err
	}
	// The appliance starts even so, since it can show the fault on the screen.
	if err := mountBoot(); err != nil {
		log.Print("init: mounting the boot partition: ", err)
	}
	return gokrazy.SuperviseServices([]*gokrazy.Service{gokrazy.NewService(exec.Command("/user/boldbox"))})
}

// closeConsole leaves a keyboard or a serial cable no way to command the system.
func closeConsole() (err error) {
	// Ctrl+Alt+Del would restart at once, perhaps in mid-write. It becomes a signal that nobody reads.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := unix.Reboot(unix.LINUX_REBOOT_CMD_CAD_OFF); err != nil {
		return err
	}
	// gokrazy answers any input by running /perm/sh as root.
	os.Stdin, err = os.Open(os.DevNull)
	return err
}

// mountBoot mounts the first partition of the disk that holds the root.
func mountBoot() error {
	var root unix.Stat_t
	if err := unix.Stat("/", &root); err != nil {
		return err
	}
	partition, err := os.Readlink(fmt.Sprintf("/sys/dev/block/%d:%d", unix.Major(root.Dev), unix.Minor(root.Dev)))
	if err != nil {
		return err
	}
	name := filepath.Base(partition) // such as mmcblk0p2 or sda3
	const flags = unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	return unix.Mount("/dev/"+name[:len(name)-1]+"1", settings.BootMount, "vfat", flags, "utf8")
}
