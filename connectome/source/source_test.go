package source_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/boldbox/boldbox/connectome/source"
)

const series = "1.5 2.5 0.5\n0.5 1.5 3.5\n2.5 0.25 1.5\n1.25 3.5 2.5\n"

func Example() {
	folder := fstest.MapFS{
		"sub-01/sub-01_ses-2_timeseries.1D":   {Data: []byte(strings.Repeat(series, 60))},
		"sub-01/sub-01_ses-2_timeseries.json": {Data: []byte(`{"RepetitionTime": 0.8}`)},
	}
	runs, _ := source.Find(folder)
	for _, run := range runs {
		sidecar, _ := run.Sidecar()
		for scan, err := range new(source.Reader).Scans(context.Background(), run) {
			fmt.Println(run.Entity("sub"), run.Entity("ses"), sidecar.RepetitionTime, scan.TimePoints, scan.Regions, err)
		}
	}
	// Output: 01 2 0.8 240 3 <nil>
}

func TestAFileThatFailsPartwayGivesNoScan(t *testing.T) {
	run := source.Run{Open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(bytes.NewReader([]byte(series)), iotest.ErrReader(syscall.EIO))), nil
	}}
	if scan, err := new(source.Reader).First(t.Context(), run); scan != nil || !errors.Is(err, source.ErrIncomplete) {
		t.Errorf("got %v, %v", scan, err)
	}
}

func TestNoCauseNamesTheFile(t *testing.T) {
	_, err := new(source.Reader).First(t.Context(), source.File("Jane Doe.1D"))
	if err == nil || strings.Contains(err.Error(), "Jane") {
		t.Errorf("got %v", err)
	}
}
