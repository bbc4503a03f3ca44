package framebuffer

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

var (
	bgr    = [3]bitfield{{16, 8, 0}, {8, 8, 0}, {0, 8, 0}}
	rgb    = [3]bitfield{{0, 8, 0}, {8, 8, 0}, {16, 8, 0}}
	rgb565 = [3]bitfield{{11, 5, 0}, {5, 6, 0}, {0, 5, 0}}
	rgb555 = [3]bitfield{{10, 5, 0}, {5, 5, 0}, {0, 5, 0}}
)

// onFile returns a device whose memory is an ordinary file.
func onFile(t *testing.T, v varScreenInfo, stride uint32) (*Device, string) {
	t.Helper()
	l, err := newLayout(v, fixScreenInfo{LineLength: stride})
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "fb"))
	if err != nil {
		t.Fatal(err)
	}
	d := &Device{layout: l, file: file}
	t.Cleanup(func() { d.Close() })
	return d, file.Name()
}

func TestShowWritesEachFormat(t *testing.T) {
	// The picture is a part of a larger one, so its own rows are padded too.
	picture := image.NewRGBA(image.Rect(0, 0, 5, 5)).SubImage(image.Rect(1, 1, 3, 3)).(*image.RGBA)
	picture.SetRGBA(1, 1, color.RGBA{0xFF, 0x80, 0x10, 0xFF})
	picture.SetRGBA(2, 2, color.RGBA{0xFF, 0xFF, 0xFF, 0xFF})
	for name, c := range map[string]struct {
		depth                uint32
		channels             [3]bitfield
		orange, black, white []byte
	}{
		"BGRA":     {32, bgr, []byte{0x10, 0x80, 0xFF, 0xFF}, []byte{0, 0, 0, 0xFF}, []byte{0xFF, 0xFF, 0xFF, 0xFF}},
		"RGBA":     {32, rgb, []byte{0xFF, 0x80, 0x10, 0xFF}, []byte{0, 0, 0, 0xFF}, []byte{0xFF, 0xFF, 0xFF, 0xFF}},
		"BGR":      {24, bgr, []byte{0x10, 0x80, 0xFF}, []byte{0, 0, 0}, []byte{0xFF, 0xFF, 0xFF}},
		"RGB565":   {16, rgb565, []byte{0x02, 0xFC}, []byte{0, 0}, []byte{0xFF, 0xFF}},
		"ARGB1555": {16, rgb555, []byte{0x02, 0xFE}, []byte{0, 0x80}, []byte{0xFF, 0xFF}},
	} {
		for _, shape := range []struct{ padding, pan uint32 }{{0, 0}, {5, 0}, {5, 1}} {
			stride := (2+shape.pan)*c.depth/8 + shape.padding
			mode := varScreenInfo{Width: 2, Height: 2, XOffset: shape.pan, YOffset: shape.pan, Depth: c.depth, Channels: c.channels}
			d, path := onFile(t, mode, stride)
			if err := d.Show(picture); err != nil {
				t.Fatal(err)
			}
			above, left, right := make([]byte, shape.pan*stride), make([]byte, shape.pan*c.depth/8), make([]byte, shape.padding)
			want := slices.Concat(above, left, c.orange, c.black, right, left, c.black, c.white)
			if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s %+v: got % x (%v), want % x", name, shape, got, err, want)
			}
		}
	}
}

func TestShowWritesOnlyTheRowsThatChange(t *testing.T) {
	d, path := onFile(t, varScreenInfo{Width: 1, Height: 5, YOffset: 1, Depth: 16, Channels: rgb565}, 2)
	picture := image.NewRGBA(image.Rect(0, 0, 1, 5))
	if err := errors.Join(d.Show(picture), os.WriteFile(path, []byte("............"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, y := range []int{1, 2, 4} {
		picture.Set(0, y, color.White)
	}
	if err := d.Show(picture); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != "....\xff\xff\xff\xff..\xff\xff" {
		t.Errorf("got %q (%v)", got, err)
	}
}

func TestShowReportsFailures(t *testing.T) {
	d, _ := onFile(t, varScreenInfo{Width: 2, Height: 2, Depth: 32, Channels: bgr}, 8)
	if d.Show(image.NewRGBA(image.Rect(0, 0, 2, 1))) == nil {
		t.Error("a picture of the wrong size was accepted")
	}
	d.Close()
	if err := d.Show(image.NewRGBA(image.Rectangle{Max: d.Size()})); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("on a closed device: %v", err)
	}
}

func TestUnusableModesAreRefused(t *testing.T) {
	for name, mode := range map[string]varScreenInfo{
		"palette":       {Width: 4, Height: 4, Depth: 8, Channels: rgb},
		"no channels":   {Width: 4, Height: 4, Depth: 32},
		"wide channels": {Width: 4, Height: 4, Depth: 16, Channels: rgb},
		"short rows":    {Width: 5, Height: 4, Depth: 32, Channels: rgb},
		"no pixels":     {Depth: 32, Channels: rgb},
	} {
		if _, err := newLayout(mode, fixScreenInfo{LineLength: 16}); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestOpenWithoutAFramebuffer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fb0")
	if _, err := Open(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("absent: %v", err)
	}
	if _, err := Describe(path); err == nil {
		t.Error("no framebuffer was described as a sound one")
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); !errors.Is(err, unix.ENOTTY) {
		t.Errorf("an ordinary file: %v", err)
	}
	if _, err := Describe(path+"-absent", path); !errors.Is(err, unix.ENOTTY) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent one and a faulty one: %v", err)
	}
}

// The kernel writes whole structures, so one that is too short would be overrun.
func TestStructuresMatchTheKernels(t *testing.T) {
	var v varScreenInfo
	var f fixScreenInfo
	if unsafe.Sizeof(uintptr(0)) != 8 {
		t.Skip("the figures are from linux/fb.h on 64 bits")
	}
	got := []uintptr{unsafe.Sizeof(v), unsafe.Offsetof(v.Depth), unsafe.Offsetof(v.Channels), unsafe.Sizeof(f), unsafe.Offsetof(f.LineLength)}
	if want := []uintptr{160, 24, 32, 80, 48}; !slices.Equal(got, want) {
		t.Errorf("sizes and offsets are %v, want %v", got, want)
	}
}
