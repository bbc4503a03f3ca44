//go:build linux

package rig

import (
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"math/bits"
	"os"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/hwtest/need"
)

// Board is a machine that QEMU emulates. Both have the Pi 4's Cortex-A72.
type Board string

const (
	// Virt is generic and quick.
	Virt Board = "virt"
	// Pi4 has the Pi's device tree, card reader and framebuffer. It needs QEMU 9.
	Pi4 Board = "raspi4b"
)

// The screen of either board, and where Virt keeps it: above the guest's memory.
const (
	screenWidth, screenHeight = 1280, 720
	screenStride              = 4 * screenWidth
	screenAddress             = 0x7f000000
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
	if d.board == Pi4 {
		return d.pi4(card, commandLine)
	}
	return d.virt(card, commandLine)
}

func (d *Device) virt(card, commandLine string) []string {
	machine := []string{"-machine", "virt", "-cpu", "cortex-a72", "-smp", "2", "-m", "1024"}
	// The Pi's kernel drives none of QEMU's display cards, so declare a framebuffer in plain memory.
	tree, node := d.path("virt.dtb"), fmt.Sprintf("/framebuffer@%x", screenAddress)
	run(d.tb, qemu, append(machine, "-machine", "dumpdtb="+escape(tree), "-display", "none", "-nic", "none")...)
	run(d.tb, "fdtput", "-c", tree, node)
	for _, property := range []string{
		"-ts compatible simple-framebuffer",
		"-ts format a8r8g8b8",
		fmt.Sprintf("-tx reg 0 %x 0 %x", screenAddress, screenStride*screenHeight),
		fmt.Sprint("-ti width ", screenWidth),
		fmt.Sprint("-ti height ", screenHeight),
		fmt.Sprint("-ti stride ", screenStride),
	} {
		words := strings.Fields(property)
		run(d.tb, "fdtput", append([]string{words[0], tree, node}, words[1:]...)...)
	}
	return append(machine, "-dtb", tree,
		"-append", strings.Replace(commandLine, "serial0", "ttyAMA0", 1)+" mem=1008M",
		"-drive", "if=none,id=card,format=raw,file="+escape(card), "-device", "virtio-blk-pci,drive=card",
		"-device", "qemu-xhci", "-device", "virtio-net-pci,netdev=net,romfile=")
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
		screenWidth, screenHeight)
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

// Screen returns what the monitor shows.
func (d *Device) Screen() *image.RGBA {
	d.tb.Helper()
	screen, capture := image.NewRGBA(image.Rect(0, 0, screenWidth, screenHeight)), d.path("screen")
	if d.board == Pi4 {
		d.execute("screendump", object{"filename": capture, "format": "png"})
		f, err := os.Open(capture)
		check(d.tb, err)
		defer f.Close()
		picture, err := png.Decode(f)
		check(d.tb, err)
		draw.Draw(screen, screen.Rect, picture, image.Point{}, draw.Src)
		return screen
	}
	d.execute("pmemsave", object{"val": screenAddress, "size": len(screen.Pix), "filename": capture})
	bgra, err := os.ReadFile(capture)
	check(d.tb, err)
	for i := 0; i < len(bgra); i += 4 {
		copy(screen.Pix[i:], []byte{bgra[i+2], bgra[i+1], bgra[i], 0xff})
	}
	return screen
}
