//go:build linux

package rig

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/fat32"
	"github.com/diskfs/go-diskfs/partition/mbr"
)

const (
	sectorSize  = 512
	volumeStart = 1 << 20
	volumeSize  = 512 << 20
)

// Stick is a USB stick. Any disk image will do for plugging in.
type Stick struct {
	Path string
	id   string // in QEMU, while plugged in
}

// NewStick returns a stick as shops sell it, with one FAT32 partition, that
// holds the files.
func NewStick(tb testing.TB, files fs.FS) *Stick {
	tb.Helper()
	f, err := os.Create(filepath.Join(tb.TempDir(), "stick.img"))
	check(tb, err)
	defer f.Close()
	check(tb, f.Truncate(volumeStart+volumeSize))
	table := mbr.Table{Partitions: []*mbr.Partition{
		{Index: 1, Type: mbr.Fat32LBA, Start: volumeStart / sectorSize, Size: volumeSize / sectorSize},
	}}
	check(tb, table.Write(f, volumeStart+volumeSize))
	volume, err := fat32.Create(file.New(f, false), volumeSize, volumeStart, sectorSize, "SCANS", true)
	check(tb, err)

	check(tb, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			return volume.Mkdir(name)
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		w, err := volume.OpenFile(name, os.O_CREATE|os.O_RDWR)
		if err != nil {
			return err
		}
		defer w.Close()
		_, err = w.Write(data)
		return err
	}))
	return &Stick{Path: f.Name()}
}

// Files returns a copy of what a stick from NewStick holds now.
func (s *Stick) Files(tb testing.TB) fs.FS {
	tb.Helper()
	f, err := os.Open(s.Path)
	check(tb, err)
	defer f.Close()
	volume, err := fat32.Read(file.New(f, true), volumeSize, volumeStart, sectorSize)
	check(tb, err)
	files := fstest.MapFS{}
	check(tb, fs.WalkDir(volume, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		r, err := volume.Open(name)
		if err != nil {
			return err
		}
		defer r.Close()
		// One read of the exact size: go-diskfs can run past a file's end when it resumes in mid-cluster.
		files[name] = &fstest.MapFile{Data: make([]byte, info.Size())}
		_, err = io.ReadFull(r, files[name].Data)
		return err
	}))
	return files
}

var insertions atomic.Int64

// Plug inserts a stick.
func (d *Device) Plug(s *Stick) {
	d.tb.Helper()
	s.id = fmt.Sprint("stick", insertions.Add(1))
	d.execute("blockdev-add", object{"node-name": s.id, "driver": "file", "filename": s.Path})
	d.execute("device_add", object{"driver": "usb-storage", "id": s.id, "drive": s.id, "removable": true})
}

// Pull takes a stick out without warning.
func (d *Device) Pull(s *Stick) {
	d.tb.Helper()
	d.execute("device_del", object{"id": s.id})
	d.Until("QEMU lets go of the stick", func() bool { return d.try("blockdev-del", object{"node-name": s.id}) == nil })
}
