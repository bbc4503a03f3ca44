package results

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/internal/appliance/printout"
	"github.com/boldbox/boldbox/internal/appliance/sticktest"
	"github.com/boldbox/boldbox/modelpack/batch"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saveName(dir, name string) (string, error) {
	volume := must(stick.Folder(dir).Mount())[0]
	defer volume.Close()
	return Save(context.Background(), volume, printout.Run{Rows: []batch.Row{{File: name, Refused: true}}}, func(int, int) {})
}

func TestSaveAddsOneFolderAfterTheLastRun(t *testing.T) {
	before := map[string]string{
		"boldbox-results/run-0002/results.csv":         "earlier",
		"boldbox-results/RUN-0007/results.csv.partial": "cut by a power failure",
		"boldbox-results/run-0008":                     "a user's file",
		"boldbox-results/run-notes":                    "another",
	}
	dir := sticktest.With(t, before)
	if run, err := saveName(dir, "a.1D"); run != "boldbox-results/run-0009" || err != nil {
		t.Fatalf("saved to %q: %v", run, err)
	}
	after := sticktest.Files(t, dir)
	delete(after, "boldbox-results/run-0009/results.csv")
	delete(after, "boldbox-results/run-0009/report.pdf")
	if !maps.Equal(after, before) {
		t.Errorf("besides the results, the stick holds %q", after)
	}
}

func TestOnlyOtherAlphabetsGetAByteOrderMark(t *testing.T) {
	for name, start := range map[string]string{"cat.1D": "file,", "猫.1D": "\ufefffile,"} {
		dir := t.TempDir()
		files := sticktest.Files(t, filepath.Join(dir, must(saveName(dir, name))))
		if table := files[Table]; len(files) != 2 || !strings.HasPrefix(table, start) || !strings.Contains(table, name) {
			t.Errorf("wrote %d files, and the table %q", len(files), table)
		}
	}
}

func TestTableOutlivesAFailedReport(t *testing.T) {
	dir := t.TempDir()
	volume := must(stick.Folder(dir).Mount())[0]
	defer volume.Close()
	// Enough for two files, of which the one written last finds its way blocked.
	rows := slices.Repeat([]batch.Row{{File: "a.1D", Refused: true}}, 4500)
	run, err := Save(t.Context(), volume, printout.Run{Rows: rows}, func(int, int) {
		_ = volume.Root.Mkdir("boldbox-results/run-0001/"+Report, 0o777)
	})
	if _, ok := errors.AsType[ReportError](err); !ok {
		t.Fatalf("got %v, want a ReportError", err)
	}
	if left := slices.Collect(maps.Keys(sticktest.Files(t, dir))); !slices.Equal(left, []string{run + "/" + Table}) {
		t.Errorf("the stick holds %q", left)
	}
}

func TestSaveFollowsNoLinkOffTheStick(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, Folder)); err != nil {
		t.Skip(err)
	}
	if _, err := saveName(dir, "a.1D"); err == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("saved through the link: %v", err)
	}
}

func TestWhyNotSavedNamesNoFile(t *testing.T) {
	var got []string
	for _, errno := range []syscall.Errno{syscall.ENOSPC, syscall.EROFS, syscall.EIO, syscall.EBUSY} {
		got = append(got, WhyNotSaved(&fs.PathError{Op: "write", Path: "name", Err: errno}))
	}
	want := []string{"the stick is full", "the stick is read-only", "the stick is damaged and needs repairing on a computer",
		"the stick could not be written (" + syscall.EBUSY.Error() + ")"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
