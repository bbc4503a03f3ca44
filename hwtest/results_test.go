//go:build linux

package hwtest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/hwtest/rig"
)

const resultsFolder = "boldbox-results"

// visit plugs a stick in, waits for the device to finish with it, and pulls it.
// It returns the console's summary.
func visit(device *rig.Device, stick *rig.Stick) string {
	device.Plug(stick)
	device.WaitFor("boldbox: stick inserted") // past any late word on a stick that was pulled
	summary := device.WaitFor("boldbox: stick done")
	pull(device, stick)
	return summary
}

func pull(device *rig.Device, stick *rig.Stick) {
	device.Pull(stick)
	device.WaitFor("boldbox: stick removed")
}

func checkSummary(t *testing.T, summary string, scored int, saved bool) {
	t.Helper()
	for _, want := range []string{fmt.Sprintf(" %d scored", scored), fmt.Sprint("saved ", saved)} {
		if !strings.Contains(summary, want) {
			t.Errorf("want %q in: %s", want, summary)
		}
	}
}

// checkKept sees that a volume has lost nothing, and gained only whole results.
func checkKept(t *testing.T, before, after fstest.MapFS) {
	t.Helper()
	for name, file := range before {
		if got := after[name]; got == nil || !bytes.Equal(got.Data, file.Data) {
			t.Errorf("%s is lost or changed", name)
		}
	}
	for name, file := range after {
		switch {
		case before[name] != nil:
		case !strings.HasPrefix(name, resultsFolder+"/"):
			t.Errorf("%s appeared outside the results", name)
		case path.Ext(name) == ".partial":
		case path.Ext(name) == ".pdf":
			if !bytes.HasPrefix(file.Data, []byte("%PDF-")) || !bytes.HasSuffix(bytes.TrimSpace(file.Data), []byte("%%EOF")) {
				t.Errorf("%s is no whole PDF: %d bytes", name, len(file.Data))
			}
		case path.Base(name) == "results.csv":
			checkTable(t, file.Data, before)
		default:
			t.Errorf("%s is no result", name)
		}
	}
}

// checkTable sees that every scan of a volume has a score that comes from all of it.
func checkTable(t *testing.T, table []byte, files fstest.MapFS) {
	t.Helper()
	if !bytes.HasSuffix(table, []byte("\n")) {
		t.Fatalf("a table is cut short: %q", table)
	}
	rows := map[string]row{}
	for _, r := range parseTable(t, table) {
		rows[r["file"]] = r
	}
	for name, file := range files {
		if r := rows[name]; path.Ext(name) == ".1D" && (r["status"] != "ok" || r["sha256"] != fmt.Sprintf("%x", sha256.Sum256(file.Data))) {
			t.Errorf("%s has no score, or one of other bytes: %v", name, r)
		}
	}
}

// checkServed sees that a volume has gained one complete run, and returns its rows.
func checkServed(t *testing.T, before, after fstest.MapFS) []row {
	t.Helper()
	checkKept(t, before, after)
	tables, err := fs.Glob(after, resultsFolder+"/run-*/results.csv")
	must(t, err)
	if len(tables) == 0 || before[tables[len(tables)-1]] != nil {
		t.Fatalf("the last of the tables %q is not new", tables)
	}
	last := tables[len(tables)-1]
	if reports, _ := fs.Glob(after, path.Dir(last)+"/report*.pdf"); len(reports) == 0 {
		t.Errorf("%s has no report beside it", last)
	}
	return parseTable(t, after[last].Data)
}
