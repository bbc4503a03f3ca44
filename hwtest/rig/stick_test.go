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
		"ward 3/June/scan.csv":       {Data: []byte("1,2")},
	}
	files := rig.NewStick(t, want).Files(t)
	for name, file := range want {
		if got, err := fs.ReadFile(files, name); err != nil || !bytes.Equal(got, file.Data) {
			t.Errorf("%s: read %d bytes of %d: %v", name, len(got), len(file.Data), err)
		}
	}
}
