package cohort_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/labels"
	"github.com/boldbox/boldbox/trainer/simulate"
)

const regions = 60

var study = simulate.New(simulate.Config{Subjects: 12, Regions: regions, TimePoints: 80})

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A folder maps paths to contents. Its label table, if any, is labels.csv.
type folder map[string]string

func (f folder) load(t *testing.T, o cohort.Options) (*cohort.Cohort, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(content), 0o644))
	}
	if f["labels.csv"] != "" {
		o.Labels = filepath.Join(dir, "labels.csv")
	}
	return cohort.Load(t.Context(), dir, o)
}

// clinic has subjects P1 to Pn, of whom the odd have autism.
func clinic(n int) folder {
	f := folder{"labels.csv": "id,diagnosis\n"}
	for i := 1; i <= n; i++ {
		f["labels.csv"] += fmt.Sprintf("P%d,%s\n", i, []string{"control", "autism"}[i%2])
		f[fmt.Sprintf("P%d.1D", i)] = series(i)
	}
	return f
}

func text(values []float64, columns int, format string) string {
	var b strings.Builder
	for i, v := range values {
		fmt.Fprintf(&b, format+"%c", v, ",\n"[(i%columns+1)/columns])
	}
	return b.String()
}

func series(i int) string { return text(study.Scan(i).Values, regions, "%v") }

// members lists each as "id group diagnosis".
func members(c *cohort.Cohort) string {
	var list []string
	for _, m := range c.Members {
		list = append(list, fmt.Sprint(m.ID, " ", m.Group, " ", map[bool]string{true: "A", false: "C"}[m.Case]))
	}
	return strings.Join(list, ", ")
}

func expect(t *testing.T, c *cohort.Cohort, want string, notes ...string) {
	t.Helper()
	if got := members(c); got != want {
		t.Errorf("members are\n%s, want\n%s", got, want)
	}
	for _, note := range c.Notes {
		if note.Count < 1 || strings.ContainsAny(note.Cause, "0123456789.") { // as every id and file name here does
			t.Errorf("a report would give %q, %d times", note.Cause, note.Count)
		}
	}
	for _, note := range notes {
		if all := fmt.Sprint(c.Notes); !strings.Contains(all, note) {
			t.Errorf("no note of %q in\n%s", note, all)
		}
	}
}

func TestSimulatedStudyReadsBack(t *testing.T) {
	dir := t.TempDir()
	check(t, study.Write(dir))
	var done []int
	got, err := cohort.Load(t.Context(), dir, cohort.Options{
		Labels:   filepath.Join(dir, simulate.Table),
		Progress: func(n, total int) { done = append(done, total-n) },
	})
	check(t, err)
	want, err := study.Cohort(connectome.Tangent)
	check(t, err)
	if !reflect.DeepEqual(got.Members, want.Members) || !got.Simulated || got.Notes != nil {
		t.Errorf("got %s, simulated %v, notes %v", members(got), got.Simulated, got.Notes)
	}
	if got.Atlas.Name != want.Atlas.Name || got.Atlas.Volume == nil || got.Atlas.Regions[7].Name != want.Atlas.Regions[7].Name {
		t.Errorf("atlas %s has the regions %v", got.Atlas.Name, got.Atlas.Regions)
	}
	if len(done) != 12 || done[11] != 0 {
		t.Errorf("progress left %v", done)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = cohort.Load(ctx, dir, cohort.Options{Labels: filepath.Join(dir, simulate.Table), Progress: func(int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled, got %v", err)
	}
}

func TestAllThatIsLeftOutIsListed(t *testing.T) {
	c, err := folder{
		"labels.csv": "SUB_ID,FILE_ID,DX_GROUP\n50004,Pitt_0050004,2\n50002,no_filename,1\n50003,Pitt_0050003,1\n" +
			"50005,Pitt_0050005,-9999\n50006,Pitt_0050006,1\n50007,Pitt_0050007,1\n",
		"Pitt_0050003_rois_x.1D": series(0),
		"Pitt_0050004_rois_x.1D": series(1),
		"Pitt_0050005_rois_x.1D": series(2),
		"Pitt_0050006_rois_x.1D": series(3)[:30000],
		"Pitt_0050007_rois_x.1D": text(study.Scan(4).Values, regions/2, "%v"),
		"Pitt_0050008_rois_x.1D": series(5),
	}.load(t, cohort.Options{})
	check(t, err)
	expect(t, c, "50003 50003 A, 50004 50004 C", "without a scan (1): 50002", "without a diagnosis (1): Pitt_0050005",
		"refused Pitt_0050006", "refused Pitt_0050007", "not in the table (1): Pitt_0050008")
	if c.Simulated || c.Atlas.Name != "x" || len(c.Atlas.Regions) != regions {
		t.Errorf("simulated %v, atlas %s of %d regions", c.Simulated, c.Atlas.Name, len(c.Atlas.Regions))
	}
}

func TestSessionsShareAnID(t *testing.T) {
	c, err := folder{
		"labels.csv": "participant_id\tgroup\nsub-01\tASD\nsub-02\tTD\nsub-03\tADHD\n",
		"sub-01/ses-1/sub-01_ses-1_seg-a_timeseries.csv": series(0),
		"sub-01/ses-2/sub-01_ses-2_seg-a_timeseries.csv": series(1),
		"sub-02/sub-02_seg-a_timeseries.csv":             series(2),
		"sub-02/sub-02_seg-b_timeseries.csv":             series(3),
		"sub-03/sub-03_seg-a_timeseries.csv":             series(4),
	}.load(t, cohort.Options{Atlas: "A"})
	check(t, err)
	expect(t, c, "sub-01 sub-01 A, sub-01 sub-01 A, sub-02 sub-02 C", `sub-03_seg-a_timeseries.csv ("ADHD")`, "another atlas")
}

func TestCopies(t *testing.T) {
	f := clinic(9)
	f["P3.1D"] = strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(f["P1.1D"])
	f["P3_run2.1D"] = series(20)
	f["P5.1D"] = f["P4.1D"]
	f["P6.1D"] = text(study.Scan(2).Values, regions, "%.0f")
	f["P9.1D"] = text(study.Scan(7).Values[2*regions:], regions, "%.3e")
	c, err := f.load(t, cohort.Options{})
	check(t, err)
	expect(t, c, "P1 P1 A, P2 P2 C, P3 P1 A, P6 P2 C, P7 P7 A, P8 P8 C, P9 P7 A",
		"P3.1D: it is an exact copy of P1.1D", "both P4.1D and P5.1D", "P2.1D and P6.1D are nearly the same")
}

func TestPoorScansAreKeptOnlyOnRequest(t *testing.T) {
	f := clinic(8)
	f["P1.1D"] = text(study.Scan(1).Values[:20*regions], regions, "%v")
	noise, random := make([]float64, 100*regions), rand.New(rand.NewPCG(1, 2))
	for i := range noise {
		noise[i] = random.NormFloat64()
	}
	f["P2.1D"] = text(noise, regions, "%.4f")
	c, err := f.load(t, cohort.Options{})
	check(t, err)
	expect(t, c, "P3 P3 A, P4 P4 C, P5 P5 A, P6 P6 C, P7 P7 A, P8 P8 C", "refused P1.1D", "refused P2.1D: it is unlike")
	c, err = f.load(t, cohort.Options{KeepPoor: true})
	check(t, err)
	if len(c.Members) != 8 || c.Members[0].TimePoints != 20 {
		t.Errorf("kept %s", members(c))
	}
}

func TestRegionsInRows(t *testing.T) {
	f := clinic(6)
	want, err := f.load(t, cohort.Options{})
	check(t, err)
	for i := 1; i <= 6; i++ {
		scan := study.Scan(i)
		turned := make([]float64, len(scan.Values))
		for k, v := range scan.Values {
			turned[k%regions*scan.TimePoints+k/regions] = v
		}
		f[fmt.Sprintf("P%d.1D", i)] = text(turned, scan.TimePoints, "%v")
	}
	got, err := f.load(t, cohort.Options{})
	check(t, err)
	if !reflect.DeepEqual(got.Members[0].Connectivity, want.Members[0].Connectivity) {
		t.Errorf("turned scans have %d regions, and other correlations", len(got.Atlas.Regions))
	}
}

func vector(seed int) []float32 {
	values, random := make([]float32, connectome.Edges(20)), rand.New(rand.NewPCG(3, uint64(seed)))
	for i := range values {
		values[i] = random.Float32() - 0.5
	}
	return values
}

func vectorFile(t *testing.T, seed int, fingerprint string) string {
	t.Helper()
	var b strings.Builder
	check(t, scanfile.WriteVector(&b, "npy", vector(seed), fingerprint))
	return b.String()
}

// vectorTable has one more column, with a cell for each vector.
func vectorTable(seed int, rows ...string) string {
	var b strings.Builder
	for r, cells := range rows {
		b.WriteString(cells)
		for i, v := range vector(seed + r) {
			if r == 0 {
				fmt.Fprintf(&b, ",f%d", i)
			} else {
				fmt.Fprintf(&b, ",%v", v)
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func TestVectors(t *testing.T) {
	table := clinic(2)["labels.csv"]
	coded := cohort.Options{Table: labels.Options{Case: []string{"1"}, Control: []string{"0"}}}
	for _, c := range []struct {
		folder            folder
		options           cohort.Options
		want, fingerprint string
	}{
		{folder{"labels.csv": table, "P1.npy": vectorFile(t, 1, "abc123"), "P2.npy": vectorFile(t, 2, "abc123")},
			cohort.Options{}, "P1 P1 A, P2 P2 C", "abc123"},
		{folder{"labels.csv": table, "all.csv": vectorTable(0, "id", "p01", "p02", "p03")}, cohort.Options{}, "P1 P1 A, P2 P2 C", ""},
		{folder{"all.csv": vectorTable(0, "id,y", "a,ASD", "b,TD")}, cohort.Options{}, "a a A, b b C", ""},
		{folder{"v.csv": vectorTable(0, "y", "1", "0")}, coded, "v.csv: row 1 v.csv: row 1 A, v.csv: row 2 v.csv: row 2 C", ""},
		{folder{"a.csv": vectorTable(0, ",y", "0,1"), "b.csv": vectorTable(5, ",y", "0,0")}, coded, "a.csv: 0 a.csv: 0 A, b.csv: 0 b.csv: 0 C", ""},
	} {
		got, err := c.folder.load(t, c.options)
		check(t, err)
		expect(t, got, c.want)
		if first := got.Members[0]; !slices.Equal(first.Vector, vector(1)) || first.Connectivity != nil || got.Fingerprint != c.fingerprint {
			t.Errorf("%s: wrong vector, or the fingerprint %q", c.want, got.Fingerprint)
		}
	}
}

func TestACodeForAMissingValueIsNotTrainedOn(t *testing.T) {
	for _, c := range []struct {
		code, cause string
		keepPoor    bool
	}{
		{"-9999", "a code for a missing value", false},
		{"-3.4e38", "the limit is", false},
		{"1e19", "the limit is", true},
	} {
		table := strings.TrimSpace(vectorTable(0, "id,y", "a,ASD", "b,TD", "c,ASD", "d,TD", "e,ASD"))
		table = table[:strings.LastIndex(table, ",")+1] + c.code + "\n"
		got, err := folder{"all.csv": table}.load(t, cohort.Options{KeepPoor: c.keepPoor})
		check(t, err)
		expect(t, got, "a a A, b b C, c c A, d d C", c.cause)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	table, a, b := clinic(2)["labels.csv"], series(0), series(1)
	for want, f := range map[string]folder{
		"holds no scans":   {"labels.csv": table},
		"--labels":         {"P1.1D": a, "P2.1D": b},
		"--id-column":      {"labels.csv": table, "Q1.1D": a, "Q2.1D": b},
		"both the autism":  {"labels.csv": table, "P1.1D": a},
		"--atlas NAME":     {"labels.csv": table, "P1_rois_aal.1D": a, "P2_rois_cc200.1D": b},
		"mix pipelines":    {"labels.csv": table, "cpac/P1.1D": a, "niak/P2.1D": b},
		"mix strategies":   {"labels.csv": table, "filt_global/P1.1D": a, "nofilt_global/P2.1D": b},
		"time points":      {"labels.csv": table, "P1.1D": text(study.Scan(0).Values[:9*regions], regions, "%v")},
		"same recipe":      {"labels.csv": table, "P1.npy": vectorFile(t, 1, "abc123"), "P2.npy": vectorFile(t, 2, "def456")},
		"separate folders": {"labels.csv": table, "P1.npy": vectorFile(t, 1, ""), "P2.1D": text(study.Scan(0).Values, 20, "%v")},
		"--autism VALUE":   {"all.csv": vectorTable(0, "y", "1", "0")},
		"two labels":       {"all.csv": vectorTable(0, "id,y", "a,ASD", "a,TD")},
		"numbered from 0":  {"labels.csv": "id,dx\n1,ASD\n2,TD\n3,TD\n", "all.csv": vectorTable(0, ",y", "0,ASD", "1,TD", "2,TD")},
	} {
		if _, err := f.load(t, cohort.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestABIDE(t *testing.T) {
	c, err := cohort.Load(t.Context(), need.ABIDE(t, "Outputs", "cpac", "nofilt_noglobal", "rois_aal"),
		cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv"), KeepPoor: true})
	check(t, err)
	folds, err := labels.ReadFolds(need.ABIDE(t, "folds.csv"))
	check(t, err)
	groups, autism := map[string]bool{}, 0
	for _, m := range c.Members {
		if _, ok := folds.Of(m.ID); !ok || !strings.Contains(m.File, "_00"+m.ID+"_") {
			t.Errorf("%s has the id %s, in a fold: %v", m.File, m.ID, ok)
		}
		if groups[m.Group] = true; m.Case {
			autism++
		}
	}
	// Yale's 50578 and 50602 are nearly the same series.
	if len(c.Members) != 871 || len(groups) != 870 || autism != 403 || c.Atlas.Name != "aal" || c.Atlas.Volume == nil {
		t.Errorf("%d groups, %d with autism, on the atlas %s", len(groups), autism, c.Atlas.Name)
	}
}
