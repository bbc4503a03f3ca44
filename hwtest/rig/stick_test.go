//go:build linux

package rig_test

import (
	"bytes"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/hwtest/rig"
)

func TestAStickHoldsItsFiles(t *testing.T) {
	want := fstest.MapFS{
		"Pitt_0050003_rois_cc200.1D": {Data: bytes.Repeat([]byte("0.5\t"), 100_000)},
		"Pitt_0050004_rois_cc200.1D": {Data: bytes.Repeat([]byte("1"), 6000)},
		"Größe 猫.csv":                {Data: []byte("1,2")},
	}
	formats := []rig.FileSystem{rig.FAT32, rig.ExFAT, rig.Ext4}
	var volumes []rig.Volume
	for _, format := range formats {
		volumes = append(volumes, rig.Volume{Format: format, Files: want})
	}
	stick := rig.Format(t, rig.GPT, volumes...)
	for i, format := range formats {
		files := stick.FilesIn(t, i)
		if len(files) != len(want) {
			t.Errorf("%s has %d files, want %d", format, len(files), len(want))
		}
		for name, file := range want {
			if got, err := fs.ReadFile(files, name); err != nil || !bytes.Equal(got, file.Data) {
				t.Errorf("%s on %s: read %d bytes of %d: %v", name, format, len(got), len(file.Data), err)
			}
		}
	}
}
