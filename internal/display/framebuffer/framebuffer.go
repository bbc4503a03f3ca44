// Package framebuffer shows pictures on a Linux framebuffer. Call Open, draw at
// Size, and pass each picture to Show.
package framebuffer

import (
	"errors"
	"fmt"
	"hash/maphash"
	"image"
	"io/fs"
	"os"
	"strings"
)

// Device is an open framebuffer. It is for one goroutine at a time.
type Device struct {
	layout
	file  *os.File
	shown []uint64 // a hash of each row on the screen; nil if that is unknown
}

// layout is where the visible picture lies in a device's memory.
type layout struct {
	size, origin image.Point
	stride       int // bytes from one row to the next
	format       *format
}

var seed = maphash.MakeSeed()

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
	return &Device{layout: l, file: file}, nil
}

// Size returns the visible width and height in pixels.
func (d *Device) Size() image.Point { return d.size }

// String describes the mode, for a person who is looking into a wrong picture.
func (d *Device) String() string {
	return fmt.Sprintf("%d × %d, %d bits a pixel, %d bytes a row, red in bits %s, green in %s, blue in %s",
		d.size.X, d.size.Y, 8*d.format.bytes, d.stride, d.format.span(0), d.format.span(1), d.format.span(2))
}

// Describe gives the mode of each of the framebuffers that exists. It fails if
// one of those cannot be used, or if there is none.
func Describe(paths ...string) (string, error) {
	var modes []string
	var faults []error
	for _, path := range paths {
		d, err := Open(path)
		if err == nil {
			modes, err = append(modes, path+" has "+d.String()), d.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, err)
		}
	}
	if modes == nil && faults == nil {
		return "", errors.New("there is no framebuffer")
	}
	return strings.Join(modes, "\n"), errors.Join(faults...)
}

// Show replaces the picture with img, which must have the device's size. It
// converts and writes only the rows that have changed.
func (d *Device) Show(img *image.RGBA) error {
	if img.Rect.Size() != d.size {
		return fmt.Errorf("framebuffer: a picture of %v on a screen of %v", img.Rect.Size(), d.size)
	}
	before, hashes := d.shown, make([]uint64, d.size.Y)
	d.shown = nil // until the writes have succeeded
	// One row stays in the processor's cache, whereas a 4K screen would take 33 MB.
	converted := make([]byte, d.size.X*d.format.bytes)
	for y := range hashes {
		row := img.Pix[y*img.Stride:][:4*d.size.X]
		if hashes[y] = maphash.Bytes(seed, row); before != nil && hashes[y] == before[y] {
			continue
		}
		d.format.convert(converted, row)
		// A write, unlike a mapping, fails cleanly if the device goes away.
		if _, err := d.file.WriteAt(converted, int64((d.origin.Y+y)*d.stride+d.origin.X*d.format.bytes)); err != nil {
			return fmt.Errorf("framebuffer: %w", err)
		}
	}
	d.shown = hashes
	return nil
}

// Close releases the device. The picture stays and the console stays silent,
// so that a restart of the program does not flash kernel messages.
func (d *Device) Close() error { return d.file.Close() }
