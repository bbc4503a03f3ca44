// Package perm looks after the card's writable partition, which holds installed
// packs, the log and the privacy ledger, and nothing that scoring needs. Init
// calls Repair before the appliance starts, and the appliance calls Check.
package perm

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/diskfs/go-diskfs/backend"
	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/ext4"
)

// Where the partition lies on the card, in bytes, and where it is mounted.
const (
	Start = 1104 << 20
	Size  = 512 << 20
	Dir   = "/perm"
)

// Ledger is the file in Dir that counts the privacy budget spent.
const Ledger = "privacy-spent"

const sectorSize = 512

// What Check finds, worded for the ready screen.
var (
	ErrUnusable = errors.New("cannot keep new packs; scoring works")
	ErrFull     = errors.New("full, so cannot keep new packs; scoring works")
	ErrRebuilt  = errors.New("repaired; check that the pack is your latest")
)

// Format writes an empty file system at that offset of a disk.
func Format(disk backend.WritableFile, offset int64) error {
	_, err := ext4.Create(file.New(disk, false), Size, offset, sectorSize, &ext4.Params{VolumeName: "perm"})
	return err
}

// maxSalvage is how much is carried over a reformatting, in memory.
const maxSalvage = 128 << 20

// A salvage holds files by path.
type salvage map[string][]byte

// rescue reads every file that still can be read.
func rescue(fsys fs.FS) (salvage, error) {
	saved, room := salvage{}, int64(maxSalvage)
	err := fs.WalkDir(fsys, ".", func(name string, _ fs.DirEntry, _ error) error {
		if info, err := fs.Lstat(fsys, name); err == nil && info.Mode().IsRegular() {
			if room -= info.Size(); room < 0 {
				return errors.New("it holds too much to be reformatted without loss")
			}
			if data, err := fs.ReadFile(fsys, name); err == nil {
				saved[name] = data
			}
		}
		return nil
	})
	return saved, err
}

// restore leaves a damaged ledger in place of a missing one, which would read as a fresh budget.
func (s salvage) restore(dir string) (failures error) {
	if _, ok := s[Ledger]; !ok {
		s[Ledger] = []byte("lost in a repair\n")
	}
	for name, data := range s {
		path := filepath.Join(dir, name)
		failures = errors.Join(failures, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}
	return failures
}
