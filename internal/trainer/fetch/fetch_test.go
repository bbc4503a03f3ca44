package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

const errorPage = "<!DOCTYPE html>\n<html>Sign in\n</html>"

func TestPassingFaultsAreRetried(t *testing.T) {
	const rest = "bytes=400-"
	for name, c := range map[string]struct {
		faults []fault
		ranges []string
	}{
		"busy":          {[]fault{status(503), status(429)}, []string{"", "", ""}},
		"cut":           {[]fault{cut}, []string{"", rest}},
		"stalled":       {[]fault{stall}, []string{"", rest}},
		"cut, unsized":  {[]fault{cutUnsized}, []string{"", ""}},
		"error page":    {[]fault{text(errorPage)}, []string{"", ""}},
		"empty":         {[]fault{text("")}, []string{"", ""}},
		"half a row":    {[]fault{text("#1 #2\n1 2\n3")}, []string{"", ""}},
		"range ignored": {[]fault{cut, ignoreRange}, []string{"", rest}},
		"range wrong":   {[]fault{cut, wrongRange}, []string{"", rest, ""}},
		"range refused": {[]fault{cut, status(416)}, []string{"", rest, ""}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMirror(t)
			if m.faults[victim] = c.faults; name == "stalled" {
				m.Stall = time.Second
			}
			m.expect(t, 6, 0, 0)
			if !slices.Equal(m.ranges[victim], c.ranges) {
				t.Errorf("asked for %q, want %q", m.ranges[victim], c.ranges)
			}
		})
	}
}

func TestLastingFaultsSpareTheOtherFiles(t *testing.T) {
	flood := text(strings.Repeat("1 2\n", MaxFileBytes/4+1))
	for cause, faults := range map[string][]fault{
		"not on the server":  {status(404)},
		"403 Forbidden":      {status(403)},
		"larger than 32 MiB": {flood},
		"error page":         slices.Repeat([]fault{text(errorPage)}, tries),
	} {
		m := newMirror(t)
		m.faults[victim] = faults
		if failure := m.expect(t, 5, 0, 1).Failures[0]; !strings.Contains(failure.Error(), cause) {
			t.Errorf("got %v, want %s", failure, cause)
		}
		m.expect(t, 1, 5, 0)
	}
}

func TestALaterRunResumesOnlyTheSameFile(t *testing.T) {
	for _, later := range [][]byte{series(1), series(9)} {
		m := newMirror(t)
		m.faults[victim] = []fault{cut, status(403)}
		m.expect(t, 5, 0, 1)
		m.files[victim] = later
		m.expect(t, 1, 5, 0)
		if got := m.ranges[victim][2]; got != "bytes=400-" {
			t.Errorf("the second run asked for %q", got)
		}
	}
}

func TestAnotherToolsCutFileIsReplaced(t *testing.T) {
	m := newMirror(t)
	m.expect(t, 6, 0, 0)
	if err := errors.Join(os.Truncate(filepath.Join(m.Dir, victim), 402), os.Truncate(filepath.Join(m.Dir, atlasFiles("cc200")[0].path), 20)); err != nil {
		t.Fatal(err)
	}
	m.expect(t, 2, 4, 0)
	if kept, _ := filepath.Glob(filepath.Join(m.Dir, stagingDir, "*.replaced")); len(kept) != 2 {
		t.Errorf("the files set aside are %q", kept)
	}
}

func TestInterruptAndSecondWriter(t *testing.T) {
	m := newMirror(t)
	ctx, interrupt := context.WithCancel(t.Context())
	second := make(chan error, 1)
	m.faults[victim] = []fault{func(w http.ResponseWriter, r *http.Request, data []byte) {
		cut(w, r, data)
		_, err := Run(t.Context(), m.Options)
		second <- err
		interrupt()
	}}
	if _, err := Run(ctx, m.Options); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gave %v", err)
	}
	if err := <-second; err == nil || !strings.Contains(err.Error(), "another fetch") {
		t.Errorf("a second writer got %v", err)
	}
	if r, err := m.run(t); err != nil || r.Downloaded+r.Kept != 6 {
		t.Errorf("resuming gave %+v and %v", r, err)
	}
}

func TestADeadServerIsGivenUp(t *testing.T) {
	m := newMirror(t)
	for i := range 200 {
		m.files[Table] = fmt.Appendf(m.files[Table], "B_%d,0,,,,,\n", i)
		m.faults[set.scan(fmt.Sprint("B_", i)).path] = slices.Repeat([]fault{status(500)}, tries)
	}
	if r, err := m.run(t); err == nil || len(r.Failures) > 50 {
		t.Errorf("got %v after %d failures", err, len(r.Failures))
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	tables := []string{errorPage, "SUB_ID\n1\n", header + "A_1,0.1", header + strings.Repeat("A_1,0,,,,,\n", MaxSubjects+1)}
	for _, id := range []string{"../../../../../x", "/x", `..\x`, "C:x", "a/b", "a?b"} {
		tables = append(tables, header+id+",0,,,,,\n")
	}
	for _, table := range tables {
		m := newMirror(t)
		m.files[Table] = []byte(table)
		if _, err := m.run(t); err == nil || len(m.ranges) != 1 {
			t.Errorf("%.150q gave %v, with %d paths asked for", table, err, len(m.ranges))
		}
	}
}

func TestFiltersWriteTheirOwnTable(t *testing.T) {
	for filter, want := range map[Filter][]string{
		{Quality: true}:                 {"A_1", "A_2"},
		{MaxMotion: 0.2}:                {"A_1", "A_3"},
		{Quality: true, MaxMotion: 0.2}: {"A_1"},
	} {
		m := newMirror(t)
		m.Filter = filter
		if got := readTable(t, m.expect(t, 2+len(want), 0, 0).Labels).ids(); !slices.Equal(got, want) {
			t.Errorf("%+v chose %q, want %q", filter, got, want)
		}
	}
}

func TestFiltersGiveThePublishedCounts(t *testing.T) {
	for filter, want := range map[Filter]int{{}: 1035, {Quality: true}: 871, {MaxMotion: 0.2}: 884} {
		table := readTable(t, need.ABIDE(t, Table))
		if err := table.narrow(filter); err != nil || len(table.ids()) != want {
			t.Errorf("%+v chose %d (%v), want %d", filter, len(table.ids()), err, want)
		}
	}
}

func readTable(t *testing.T, path string) *table {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	table, err := parseTable(data)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func FuzzChecks(f *testing.F) {
	f.Add([]byte(subjects))
	f.Add(series(1))
	f.Fuzz(func(t *testing.T, data []byte) {
		if checkScan(data) == nil && len(data) < len("1\n1") {
			t.Errorf("%q passes for a scan", data)
		}
		table, err := parseTable(data)
		if err != nil {
			return
		}
		for _, id := range table.ids() {
			if path := set.scan(id).path; filepath.ToSlash(filepath.Dir(path)) != set.Dir() {
				t.Errorf("%q leads to %s", id, path)
			}
		}
	})
}

func TestTissueMapsComeWithTheirNoticeOrAreDoneWithout(t *testing.T) {
	m := newMirror(t)
	m.TissueURL = m.BaseURL + "maps"
	if result, err := Run(t.Context(), m.Options); err != nil || len(result.Failures) > 0 || !errors.Is(result.NoTissue, ErrMissing) {
		t.Fatalf("without maps, got %+v and %v", result, err)
	}
	for _, label := range []string{"GM", "WM", "CSF"} {
		m.files["maps/tpl-MNI152NLin2009cAsym_res-02_label-"+label+"_probseg.nii.gz"] = m.files["Resources/cc200_roi_atlas.nii.gz"]
	}
	if result, err := Run(t.Context(), m.Options); err != nil || result.NoTissue != nil {
		t.Fatalf("with maps, got %+v and %v", result, err)
	}
	maps, _ := filepath.Glob(filepath.Join(m.Dir, "Resources", "*_probseg.nii.gz"))
	notice, _ := os.ReadFile(filepath.Join(m.Dir, "Resources", atlasfile.TissueNotice))
	if len(maps) != 3 || !strings.Contains(string(notice), "McGill") {
		t.Errorf("got the maps %q and the notice %q", maps, notice)
	}
}
