//go:build linux

package rig

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

const (
	sectorSize = 512
	mib        = 1 << 20
)

// Table is a kind of partition table, by sfdisk's name for it.
type Table string

// A stick without a table holds one volume.
const (
	MBR     Table = "dos"
	GPT     Table = "gpt"
	NoTable Table = ""
)

// Stick is a USB stick.
type Stick struct {
	Path     string
	ReadOnly bool // its write-protect switch
	Speed    Speed

	volumes []extent
	id      string // in QEMU, while plugged in
}

type extent struct {
	format      FileSystem
	start, size int64
}

// NewStick returns a stick as shops sell it, with one FAT32 partition, that
// holds the files.
func NewStick(tb testing.TB, files fs.FS) *Stick {
	tb.Helper()
	return Format(tb, MBR, Volume{Format: FAT32, Files: files})
}

// Format returns a stick with a partition for each volume.
func Format(tb testing.TB, table Table, volumes ...Volume) *Stick {
	tb.Helper()
	s := &Stick{Path: filepath.Join(tb.TempDir(), "stick.img")}
	var end int64
	if table != NoTable {
		end = mib
	}
	script := fmt.Appendf(nil, "label: %s\n", table)
	for _, v := range volumes {
		image, size := v.make(tb)
		run(tb, "dd", "if="+image, "of="+s.Path, "bs=64K", "conv=sparse,notrunc", "oflag=seek_bytes", fmt.Sprint("seek=", end))
		check(tb, os.Remove(image))
		s.volumes = append(s.volumes, extent{v.Format, end, size})
		script = fmt.Appendf(script, "%d,%d\n", end/sectorSize, size/sectorSize)
		end += size
	}
	check(tb, os.Truncate(s.Path, end+mib)) // GPT keeps a copy at the end
	if table != NoTable {
		sfdisk := command(tb, "sfdisk", "--no-reread", "--no-tell-kernel", s.Path)
		sfdisk.Stdin = bytes.NewReader(script)
		if out, err := sfdisk.CombinedOutput(); err != nil {
			tb.Fatalf("sfdisk: %v\n%s", err, out)
		}
	}
	return s
}

// Files returns a copy of the regular files in the stick's first volume.
func (s *Stick) Files(tb testing.TB) fstest.MapFS {
	tb.Helper()
	return s.FilesIn(tb, 0)
}

// FilesIn returns a copy of the regular files that a computer would now find in
// a volume. A file that is listed but unreadable has no data.
func (s *Stick) FilesIn(tb testing.TB, volume int) fstest.MapFS {
	tb.Helper()
	v, dir := s.volumes[volume], tb.TempDir()
	defer os.RemoveAll(dir) // a soak looks hundreds of times
	image := filepath.Join(dir, "volume.img")
	run(tb, "dd", "if="+s.Path, "of="+image, "bs=64K", "conv=sparse", "iflag=skip_bytes,count_bytes",
		fmt.Sprint("skip=", v.start), fmt.Sprint("count=", v.size))
	return v.format.read(tb, image)
}
