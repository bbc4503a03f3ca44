package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"github.com/boldbox/boldbox/internal/connectome/dicom/dicomwrite"
	"github.com/boldbox/boldbox/internal/connectome/volume"
)

const smallSeries = "1 2 3\n4 5 7\n9 2 1\n0 4 4\n"

func sumOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func readInto(t *testing.T, c *Checksum, run Run) {
	t.Helper()
	for _, err := range (&Reader{Checksum: c}).Scans(t.Context(), run) {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestChecksumIsOfTheBytesThatWereRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "scan.1D")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	altered := strings.Replace(smallSeries, "7", "8", 1)
	for _, when := range []Hashing{WhileReading, OnSpareCore, Afterwards} {
		write(smallSeries)
		c := NewChecksum(t.Context(), when)
		for range 2 {
			if readInto(t, c, File(path)); !c.Whole() || c.Sum() != sumOf(smallSeries) {
				t.Errorf("hashing %d gave %q", when, c.Sum())
			}
		}
		write(altered)
		if readInto(t, c, File(path)); c.Whole() {
			t.Errorf("hashing %d took a changed file for the same", when)
		}
	}
	for name, change := range map[string]func(){"altered": func() { write(altered) }, "removed": func() { _ = os.Remove(path) }} {
		write(smallSeries)
		alone, grouped := NewChecksum(t.Context(), Afterwards), NewChecksum(t.Context(), Afterwards)
		readInto(t, alone, File(path))
		readInto(t, grouped, File(path))
		change()
		if StartTogether([]*Checksum{grouped}); alone.Sum()+grouped.Sum() != "" {
			t.Errorf("a file that was %s after scoring has the sums %q and %q", name, alone.Sum(), grouped.Sum())
		}
	}
}

func TestAStreamIsReadOnce(t *testing.T) {
	opened, c := 0, NewChecksum(t.Context(), Afterwards)
	readInto(t, c, Run{Name: "pipe", Open: func() (io.ReadCloser, error) {
		opened++
		return io.NopCloser(strings.NewReader(smallSeries)), nil
	}})
	if sum := c.Sum(); sum != sumOf(smallSeries) || opened != 1 {
		t.Errorf("got %q after %d readings", sum, opened)
	}
}

func TestAStalledSecondReadingHoldsNoOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		c, resume := NewChecksum(ctx, OnSpareCore), make(chan struct{})
		defer close(resume)
		c.restart(1, func(io.Writer) error { <-resume; return nil })
		_, _ = c.Write([]byte{1})
		c.finish()
		synctest.Wait()
		if cancel(); !c.Whole() || c.Sum() != "" {
			t.Errorf("got %q", c.Sum())
		}
	})
}

func TestAbandonEndsTheSecondReading(t *testing.T) {
	c, ended := NewChecksum(t.Context(), OnSpareCore), false
	c.restart(1, func(w io.Writer) (err error) {
		for err == nil {
			_, err = w.Write(make([]byte, 1000))
		}
		ended = true
		return err
	})
	if c.Abandon(); !ended {
		t.Error("the file is still being read")
	}
}

func TestASeriesIsReadAgainAsItsPixelsInOrder(t *testing.T) {
	s := dicomwrite.Series{
		Grid: volume.Grid{Size: [3]int{6, 4, 5}, Affine: volume.Affine{{-3, 0, 0, 10}, {0, -3, 0, 20}, {0, 0, 4, -30}}},
		Form: dicomwrite.Mosaic, Patient: "P1", Description: "rest", Number: 7, RepetitionTime: 2,
	}
	var volumes [][]float32
	var want []byte
	for v := range 21 {
		volumes = append(volumes, make([]float32, s.Voxels()))
		for i := range volumes[v] {
			volumes[v][i], want = float32(v+i), binary.LittleEndian.AppendUint16(want, uint16(v+i))
		}
	}
	files := fstest.MapFS{}
	for number, data := range s.Files(slices.Values(volumes)) {
		files[fmt.Sprint(number, ".dcm")] = &fstest.MapFile{Data: data}
	}
	var got bytes.Buffer
	if err := exportedRuns(files, slices.Sorted(maps.Keys(files)))[0].copyPixels(&got); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("got %d bytes unlike the %d that were stored, and %v", got.Len(), len(want), err)
	}
}
