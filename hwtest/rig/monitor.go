//go:build linux

package rig

import (
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"strings"
)

// Monitor is the mode of a framebuffer. The zero value is no monitor.
type Monitor struct {
	Width, Height int
	Depth         int // 16 or 32 bits a pixel
	Padding       int // bytes after each row
}

// HD is a common monitor.
var HD = Monitor{Width: 1280, Height: 720, Depth: 32}

// Virt keeps its screen in the 64 MiB above the guest's memory.
const screenAddress, virtMemory = 0x7c000000, 960

// secondAddress leaves room for a first screen of 4K.
const secondAddress = screenAddress + 48*mib

func (m Monitor) stride() int { return m.Width*m.Depth/8 + m.Padding }

// declare adds a framebuffer in plain memory to a device tree, since the Pi's
// kernel drives none of QEMU's display cards.
func (d *Device) declare(m Monitor, address int, tree string) {
	node := fmt.Sprintf("/framebuffer@%x", address)
	run(d.tb, "fdtput", "-c", tree, node)
	for _, property := range []string{
		"-ts compatible simple-framebuffer",
		"-ts format " + map[int]string{16: "r5g6b5", 32: "a8r8g8b8"}[m.Depth],
		fmt.Sprintf("-tx reg 0 %x 0 %x", address, m.stride()*m.Height),
		fmt.Sprint("-ti width ", m.Width),
		fmt.Sprint("-ti height ", m.Height),
		fmt.Sprint("-ti stride ", m.stride()),
	} {
		words := strings.Fields(property)
		run(d.tb, "fdtput", append([]string{words[0], tree, node}, words[1:]...)...)
	}
}

// Screen returns what the monitor shows.
func (d *Device) Screen() *image.RGBA {
	d.tb.Helper()
	return d.capture(d.Monitor, screenAddress)
}

// SecondScreen returns what the second monitor shows.
func (d *Device) SecondScreen() *image.RGBA {
	d.tb.Helper()
	return d.capture(d.SecondMonitor, secondAddress)
}

func (d *Device) capture(m Monitor, address int) *image.RGBA {
	d.tb.Helper()
	screen, capture := image.NewRGBA(image.Rect(0, 0, m.Width, m.Height)), d.path("screen")
	if d.Board == Pi4 {
		d.execute("screendump", object{"filename": capture, "format": "png"})
		f, err := os.Open(capture)
		check(d.tb, err)
		defer f.Close()
		picture, err := png.Decode(f)
		check(d.tb, err)
		draw.Draw(screen, screen.Rect, picture, image.Point{}, draw.Src)
		return screen
	}
	d.execute("pmemsave", object{"val": address, "size": m.stride() * m.Height, "filename": capture})
	memory, err := os.ReadFile(capture)
	check(d.tb, err)
	for y := range m.Height {
		for x := range m.Width {
			from, to := memory[y*m.stride()+x*m.Depth/8:], screen.Pix[screen.PixOffset(x, y):]
			if m.Depth == 16 {
				p := le.Uint16(from)
				to[0], to[1], to[2] = byte(p>>11*255/31), byte(p>>5&63*255/63), byte(p&31*255/31)
			} else {
				to[0], to[1], to[2] = from[2], from[1], from[0]
			}
			to[3] = 0xff
		}
	}
	return screen
}
