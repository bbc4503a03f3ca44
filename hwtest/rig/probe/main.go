//go:build linux

// Probe runs beside an unchanged card in QEMU's generic board. As the kernel's
// first program it starts a copy of itself, and hands over to the card's init.
//
// The copy steps the clock to and fro, flushes /perm, and tells the console of
// each socket that listens and each way in which a stick is mounted.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/hwtest/rig/guest"
)

func main() {
	if os.Getpid() == 1 {
		log.Fatal("probe: ", guest.HandOver())
	}
	log.Fatal("probe: ", watch())
}

func watch() error {
	console, err := os.OpenFile("/dev/kmsg", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	// By default the kernel drops all but ten lines in five seconds.
	_ = os.WriteFile("/proc/sys/kernel/printk_devkmsg", []byte("on\n"), 0o600)
	if err := listen(); err != nil {
		return err
	}
	told := map[string]bool{}
	for step := int64(0); ; step++ {
		// 1970, ten seconds on, and 2040, each for a moment.
		now := unix.Timespec{Sec: []int64{3600, 3610, 70 * 365 * 86400}[step%3]}
		if err := unix.ClockSettime(unix.CLOCK_REALTIME, &now); err != nil {
			return err
		}
		for _, fact := range facts() {
			if !told[fact] {
				told[fact] = true
				fmt.Fprintln(console, "probe:", fact)
			}
		}
		if step%8 == 0 {
			if err := flushCard(); err == nil {
				fmt.Fprintln(console, "probe: flushed")
			}
		}
		time.Sleep(300 * time.Millisecond)
	}
}

// flushCard lets a search of the card find what would reach it later anyway.
func flushCard() error {
	perm, err := os.Open("/proc/1/root/perm")
	if err != nil {
		return err
	}
	defer perm.Close()
	return unix.Syncfs(int(perm.Fd()))
}

// listen opens TCP port 9 and serves nothing, to show that a listener is noticed.
func listen() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.Bind(socket, &unix.SockaddrInet4{Port: 9}), unix.Listen(socket, 0))
}

func facts() (found []string) {
	const tcpListening, udpUnconnected = "0A", "07"
	for protocol, state := range map[string]string{
		"tcp": tcpListening, "tcp6": tcpListening, "udp": udpUnconnected, "udp6": udpUnconnected,
	} {
		for _, socket := range table("/proc/net/" + protocol) {
			if socket[3] == state {
				found = append(found, "listening "+protocol+" "+socket[1])
			}
		}
	}
	for _, mount := range table("/proc/1/mounts") {
		if strings.HasPrefix(mount[0], "/dev/sd") {
			found = append(found, "mounted "+mount[2]+" "+mount[3])
		}
	}
	return found
}

func table(path string) (rows [][]string) {
	text, _ := os.ReadFile(path) // a kernel without IPv6 has no tables for it
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}
