//go:build linux

// Init is the first process on a card. It gives new firmware its one trial, or
// else brings gokrazy up, mounts the boot partition read-only, repairs /perm,
// and keeps the appliance running, with Ethernet if the card is enrolled.
//
// It opens nothing to the outside. gokrazy serves its web interface only when
// the root holds a password file, and ours holds none.
package main

import (
	"log"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/gokrazy/gokrazy"
	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/appliance/perm"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/watchdog"
)

func main() {
	log.SetFlags(0) // the clock is wrong
	if os.Getpid() != 1 && slices.Equal(os.Args[1:], []string{guardArgument}) {
		guardTrial()
		return
	}
	if err := tryUpdate(); err != nil {
		log.Print("init: keeping the old firmware: ", err)
	}
	if err := start(); err != nil {
		log.Fatal("init: ", err) // the kernel then restarts the device
	}
	watchdog.Watch(watchdog.File, func(pid int, signal syscall.Signal) {
		log.Print("init: the appliance has hung; sending ", unix.SignalName(signal))
		_ = unix.Kill(pid, signal) // it may have ended already
	})
	log.Fatal("init: the appliance cannot be restarted")
}

func start() error {
	if err := gokrazy.Boot("boldbox"); err != nil {
		return err
	}
	if err := closeConsole(); err != nil {
		return err
	}
	disk, _, err := firmware.RootPartition()
	if err != nil {
		return err
	}
	// The appliance starts even so, since it can show these faults on the screen.
	const flags = unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	if err := unix.Mount("/dev/"+disk+"1", settings.BootMount, "vfat", flags, "utf8"); err != nil {
		log.Print("init: mounting the boot partition: ", err)
	}
	if err := perm.Repair(disk + "4"); err != nil {
		log.Print("init: repairing /perm: ", err)
	}
	services := []*gokrazy.Service{gokrazy.NewService(exec.Command("/user/boldbox"))}
	if network, err := networkCommand(); err != nil {
		log.Print("init: no network: ", err)
	} else if network != nil {
		services = append(services, gokrazy.NewService(network))
	}
	return gokrazy.SuperviseServices(services)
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
