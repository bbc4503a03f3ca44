//go:build linux

package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

// FileSystem is a format that a volume can have.
type FileSystem string

// An NTFS volume is always empty, and an ExFAT one takes no folders.
const (
	FAT32 FileSystem = "FAT32"
	ExFAT FileSystem = "exFAT"
	Ext4  FileSystem = "ext4"
	NTFS  FileSystem = "NTFS"
)

// Volume is a file system to make, with its usual tools.
type Volume struct {
	Format FileSystem
	Files  fs.FS
	Full   bool // one more file takes all the free space; FAT32 only
}

func (v Volume) make(tb testing.TB) (image string, size int64) {
	tb.Helper()
	image, tree := filepath.Join(tb.TempDir(), "volume.img"), tb.TempDir()
	defer os.RemoveAll(tree)
	if v.Files != nil {
		check(tb, os.CopyFS(tree, v.Files))
	}
	used, err := strconv.ParseInt(strings.Fields(run(tb, "du", "-sm", tree))[0], 10, 64)
	check(tb, err)
	size = (36 + 2*used) * mib // FAT32 needs 33 MiB
	check(tb, os.WriteFile(image, nil, 0o600))
	check(tb, os.Truncate(image, size))

	switch v.Format {
	case FAT32:
		run(tb, "mkfs.vfat", "-F", "32", image)
		top, err := filepath.Glob(filepath.Join(tree, "*"))
		check(tb, err)
		if len(top) > 0 {
			run(tb, "mcopy", append(append([]string{"-s", "-i", image}, top...), "::")...)
		}
		if v.Full {
			fillFAT(tb, image, filepath.Join(tree, "film.mp4"))
		}
	case ExFAT:
		run(tb, "mkfs.exfat", "-c", "32K", image)
		fillExFAT(tb, image, readTree(tb, tree))
		run(tb, "fsck.exfat", "-n", image)
	case Ext4:
		run(tb, "mkfs.ext4", "-d", tree, image)
	case NTFS:
		run(tb, "mkfs.ntfs", "--fast", "--force", image)
	}
	return image, size
}

func fillFAT(tb testing.TB, image, filler string) {
	tb.Helper()
	digits := regexp.MustCompile(`([\d ]+) bytes free`).FindStringSubmatch(run(tb, "mdir", "-i", image))[1]
	free, err := strconv.ParseInt(strings.ReplaceAll(digits, " ", ""), 10, 64)
	check(tb, err)
	check(tb, os.WriteFile(filler, nil, 0o600))
	check(tb, os.Truncate(filler, free))
	run(tb, "mcopy", "-i", image, filler, "::")
}

// read may change the image.
func (f FileSystem) read(tb testing.TB, image string) fstest.MapFS {
	tb.Helper()
	tree := image + ".files"
	check(tb, os.Mkdir(tree, 0o700))
	switch f {
	case ExFAT:
		return readExFAT(tb, image)
	case Ext4:
		_ = command(tb, "e2fsck", "-y", "-E", "journal_only", image).Run() // its status says whether there was a journal to replay
		run(tb, "debugfs", "-R", `rdump / "`+tree+`"`, image)
		return readTree(tb, tree)
	}
	_ = command(tb, "mcopy", "-s", "-i", image, "::*", tree).Run() // the listing below shows what it missed
	files := readTree(tb, tree)
	for line := range strings.Lines(run(tb, "mdir", "-/", "-b", "-i", image, "::")) {
		name, listed := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "::/")
		if listed && !strings.HasSuffix(name, "/") && files[name] == nil {
			files[name] = &fstest.MapFile{}
		}
	}
	return files
}

func readTree(tb testing.TB, dir string) fstest.MapFS {
	tb.Helper()
	files, tree := fstest.MapFS{}, os.DirFS(dir)
	check(tb, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		files[name] = &fstest.MapFile{Data: data}
		return err
	}))
	return files
}
