//go:build linux

package rig

import (
	"cmp"
	"fmt"
	"math/bits"
	"os"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// Board is a machine that QEMU emulates. Both have the Pi 4's Cortex-A72.
type Board string

const (
	// Virt is generic and quick.
	Virt Board = "virt"
	// Pi4 has the Pi's device tree, card reader and framebuffer. It needs QEMU 9.
	Pi4 Board = "raspi4b"
)

// Need skips a test if this host lacks QEMU, and fails it if QEMU lacks the board.
func (b Board) Need(tb testing.TB) {
	tb.Helper()
	need.Tool(tb, "fdtput")
	if b != Virt && b != Pi4 {
		tb.Fatalf("the board is %s or %s, not %q", Virt, Pi4, b)
	}
	if !strings.Contains(run(tb, qemu, "-machine", "help"), "\n"+string(b)+" ") {
		tb.Fatalf("this QEMU is too old to have %s", b)
	}
}

func (d *Device) boardArguments(card string) []string {
	text, err := os.ReadFile(d.extract(card, "cmdline.txt"))
	check(d.tb, err)
	commandLine, _, _ := strings.Cut(string(text), "\n")
	if d.Board == Pi4 {
		return d.pi4(card, commandLine)
	}
	return d.virt(card, commandLine)
}

func (d *Device) virt(card, commandLine string) []string {
	args := []string{"-machine", "virt", "-cpu", "cortex-a72", "-smp", "2", "-m", "1024"}
	if d.Monitor != (Monitor{}) {
		tree := d.path("virt.dtb")
		run(d.tb, qemu, append(args, "-machine", "dumpdtb="+escape(tree), "-display", "none", "-nic", "none")...)
		d.declare(d.Monitor, screenAddress, tree)
		if d.SecondMonitor != (Monitor{}) {
			d.declare(d.SecondMonitor, secondAddress, tree)
		}
		args = append(args, "-dtb", tree)
	}
	if d.Guest != "" {
		args = append(args, d.guestArguments()...)
	}
	commandLine = fmt.Sprintf("%s mem=%dM", strings.Replace(commandLine, "serial0", "ttyAMA0", 1), cmp.Or(d.MiB, virtMemory))
	return append(append(args, d.cardArguments(card, d.CardSpeed)...),
		"-append", commandLine, "-rtc", "base=1970-01-01T00:01:00", // a Pi has no clock that survives the night
		"-device", "virtio-blk-pci,drive="+cardNode,
		"-device", "qemu-xhci,p2=8,p3=8", "-device", "virtio-net-pci,netdev=net,romfile=")
}

func (d *Device) pi4(card, commandLine string) []string {
	// QEMU has only the Pi's older USB controller, which the tree leaves off.
	tree := d.extract(card, "bcm2711-rpi-4-b.dtb")
	run(d.tb, "fdtput", "-ts", tree, "/soc/usb@7e980000", "status", "okay")
	run(d.tb, "fdtput", "-ts", tree, "/soc/i2c@7e804000", "status", "okay") // as config.txt asks
	// It takes only cards whose size is a power of two.
	info, err := os.Stat(card)
	check(d.tb, err)
	check(d.tb, os.Truncate(card, 1<<bits.Len64(uint64(info.Size()-1))))
	// Its watchdog resets the board as soon as it is started.
	extra := fmt.Sprintf(" initcall_blacklist=bcm2835_wdt_driver_init bcm2708_fb.fbwidth=%d bcm2708_fb.fbheight=%d",
		d.Monitor.Width, d.Monitor.Height)
	return []string{
		"-machine", "raspi4b", "-dtb", tree,
		"-append", strings.Replace(commandLine, "serial0", "ttyS0", 1) + extra,
		"-drive", "if=sd,format=raw,file=" + escape(card),
		"-device", "usb-net,netdev=net,mac=b8:27:eb:00:00:01", // a Pi's address makes it eth0
		"-serial", "null", // the console is the second port
	}
}

// escape quotes a value in one of QEMU's comma-separated options.
func escape(value string) string { return strings.ReplaceAll(value, ",", ",,") }
