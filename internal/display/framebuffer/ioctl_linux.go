package framebuffer

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From linux/fb.h and linux/kd.h.
const (
	getVarScreenInfo = 0x4600
	getFixScreenInfo = 0x4602
	kdSetMode        = 0x4B3A
	kdGraphics       = 1
)

// varScreenInfo is the kernel's fb_var_screeninfo.
type varScreenInfo struct {
	Width, Height    uint32
	_                [2]uint32 // virtual size
	XOffset, YOffset uint32
	Depth            uint32
	_                uint32 // greyscale
	Channels         [3]bitfield
	_                [23]uint32 // alpha, timings, reserved
}

// fixScreenInfo is the kernel's fb_fix_screeninfo.
type fixScreenInfo struct {
	_          [16]byte  // name
	_          uintptr   // memory address
	_          [4]uint32 // memory length, type, interleave, visual
	_          [3]uint16 // panning steps
	LineLength uint32
	_          uintptr   // register address
	_          [4]uint32 // register length, accelerator, capabilities, reserved
}

func readLayout(file *os.File) (layout, error) {
	var v varScreenInfo
	var f fixScreenInfo
	if err := ioctl(file, getVarScreenInfo, unsafe.Pointer(&v)); err != nil {
		return layout{}, fmt.Errorf("reading its mode: %w", err)
	}
	if err := ioctl(file, getFixScreenInfo, unsafe.Pointer(&f)); err != nil {
		return layout{}, fmt.Errorf("reading its row length: %w", err)
	}
	return newLayout(v, f)
}

func newLayout(v varScreenInfo, f fixScreenInfo) (layout, error) {
	pixels, err := newFormat(v.Depth, v.Channels)
	if err != nil {
		return layout{}, err
	}
	if v.Width == 0 || v.Height == 0 || f.LineLength < (v.XOffset+v.Width)*v.Depth/8 {
		return layout{}, fmt.Errorf("unusable mode: %d×%d pixels in rows of %d bytes", v.Width, v.Height, f.LineLength)
	}
	return layout{
		size:   image.Pt(int(v.Width), int(v.Height)),
		origin: image.Pt(int(v.XOffset), int(v.YOffset)),
		stride: int(f.LineLength),
		format: pixels,
	}, nil
}

func ioctl(file *os.File, request uintptr, result unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), request, uintptr(result)); errno != 0 {
		return errno
	}
	return nil
}

// silenceConsole keeps kernel messages and the cursor off the screen.
func silenceConsole() error {
	console, err := os.OpenFile("/dev/tty0", os.O_WRONLY|unix.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a kernel without virtual terminals draws nothing
	}
	if err == nil {
		defer console.Close()
		err = unix.IoctlSetInt(int(console.Fd()), kdSetMode, kdGraphics)
	}
	if err != nil {
		return fmt.Errorf("silencing the console: %w", err)
	}
	return nil
}
