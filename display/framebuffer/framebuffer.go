package framebuffer

import (
	"errors"
	"fmt"
	"image"
	"io"
	"os"
)

// Device is an open framebuffer. It is for one goroutine at a time.
type Device struct {
	layout
	memory interface {
		io.WriterAt
		io.Closer
	}
	frame []byte
}

// Open opens a framebuffer such as /dev/fb0, and stops the kernel's console
// from drawing on it. If there is none, the error wraps fs.ErrNotExist.
func Open(path string) (*Device, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	l, err := readLayout(file)
	if err == nil {
		err = silenceConsole()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("framebuffer %s: %w", path, err), file.Close())
	}
	return &Device{layout: l, memory: file}, nil
}

// Size returns the visible width and height in pixels.
func (d *Device) Size() image.Point { return d.size }

// Show replaces the picture with img, which must have the device's size.
func (d *Device) Show(img *image.RGBA) error {
	if img.Rect.Size() != d.size {
		return fmt.Errorf("framebuffer: a picture of %v on a screen of %v", img.Rect.Size(), d.size)
	}
	if d.frame == nil {
		d.frame = make([]byte, d.size.Y*d.stride)
	}
	for y := range d.size.Y {
		row := d.frame[y*d.stride+d.origin.X*d.format.bytes:]
		d.format.convert(row, img.Pix[y*img.Stride:][:4*d.size.X])
	}
	// A write, unlike a mapping, fails cleanly if the device goes away.
	if _, err := d.memory.WriteAt(d.frame, int64(d.origin.Y*d.stride)); err != nil {
		return fmt.Errorf("framebuffer: %w", err)
	}
	return nil
}

// Close releases the device. The picture stays and the console stays silent,
// so that a restart of the program does not flash kernel messages.
func (d *Device) Close() error { return d.memory.Close() }
