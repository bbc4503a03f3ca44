package atlasfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/delimited"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func example() *connectome.Atlas {
	return &connectome.Atlas{
		Name: "tiny",
		Regions: []connectome.Region{
			{Label: 2, Name: `left; "inner", upper`, MNI: [3]float32{7, 20, 30}},
			{Label: 70000, Name: "right", MNI: [3]float32{8.5, 22, 32}},
		},
		Volume: &connectome.Volume{
			Size: [3]int{2, 2, 2}, Voxels: []uint16{0, 1, 2, 0, 0, 0, 0, 2},
			Affine: [3][4]float64{{-3, 0, 0, 10}, {0, 2, 0, 20}, {0, 0, 4, 30}},
		},
	}
}

func TestAWrittenAtlasIsFoundFromBelow(t *testing.T) {
	dir := t.TempDir()
	if err := Write(dir, example()); err != nil {
		t.Fatal(err)
	}
	if got, err := Find("TINY", filepath.Join(dir, "Outputs", "cpac")); err != nil || !reflect.DeepEqual(got, example()) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Find("absent", dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("error is %v", err)
	}
}

func TestWriteRefusesWhatWouldNotComeBack(t *testing.T) {
	for cause, damage := range map[string]func(*connectome.Atlas){
		"file's name": func(a *connectome.Atlas) { a.Name = "../tiny" },
		"no volume":   func(a *connectome.Atlas) { a.Volume = nil },
		"ascending":   func(a *connectome.Atlas) { slices.Reverse(a.Regions) },
		"no voxels":   func(a *connectome.Atlas) { a.Volume.Voxels[1] = 0 },
		"twice":       func(a *connectome.Atlas) { a.Regions[1].Label = 2 },
		"region 3":    func(a *connectome.Atlas) { a.Volume.Voxels[0] = 3 },
		"needs 8":     func(a *connectome.Atlas) { a.Volume.Voxels = nil },
		"invertible":  func(a *connectome.Atlas) { a.Volume.Affine[0][0] = 0 },
	} {
		atlas := example()
		damage(atlas)
		if err := Write(t.TempDir(), atlas); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("error is %v, want one with %q", err, cause)
		}
	}
}

func load(t *testing.T, labels []float32, tableName, table string) (*connectome.Atlas, error) {
	t.Helper()
	var image bytes.Buffer
	header := nifti.Header{Size: [3]int{len(labels), 1, 1}, Volumes: 1, Affine: example().Volume.Affine, Space: nifti.MNI}
	path := filepath.Join(t.TempDir(), "atlas-A_res-02_dseg.nii")
	if err := errors.Join(nifti.Write(&image, header, labels), os.WriteFile(path, image.Bytes(), 0o600),
		os.WriteFile(filepath.Join(filepath.Dir(path), tableName), []byte(table), 0o600)); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestNames(t *testing.T) {
	const bids, own = "atlas-A_dseg.tsv", "ATLAS-A_res-02_dseg_labels.csv"
	for _, c := range []struct{ file, table, want string }{
		{bids, "index\tname\n5\tb\n1\ta\n0\tbackground\n", "a|b"},
		{bids, "name\tlabel\tindex\na\tx\t1\nb\ty\t5\n", "a|b"},
		{bids, "index\tlabel\n1\ta\n", "a|Region 5"},
		{bids, "index\tcolor\tname\n1\t#fff\tn/a\n5\t#000\tb\n", "Region 1|b"},
		{"atlas-B_dseg.tsv", "index\tname\n1\ta\n5\tb\n", "Region 1|Region 5"},
		{own, "# From a paper,\n1,a\n5,b\n", "a|b"},
		{own, "\ufeffRegions\r\n\r\nName;ID\r\n a ;1\r\n;\r\nb;5.0\r\n", "a|b"},
		{own, `ROI number, volume,Dosenbach,AAL,Other
1, 9,["x": 0.9],["a": 0.8]["None": 0.2],["y": 1.0]
5, 9,["None": 1.0],["None": 0.6]["z": 0.4],["b": 0.7]`, "a|b"},
	} {
		atlas, err := load(t, []float32{5, 0, 1}, c.file, c.table)
		if err != nil {
			t.Errorf("%q: %v", c.table, err)
		} else if got := atlas.Regions[0].Name + "|" + atlas.Regions[1].Name; got != c.want {
			t.Errorf("%q gives %s, want %s", c.table, got, c.want)
		}
	}
}

func TestLoadRefusesWithTheCause(t *testing.T) {
	for cause, c := range map[string]struct {
		labels []float32
		table  string
	}{
		"whole numbers": {[]float32{1, 0.5}, ""},
		"holds -1":      {[]float32{1, -1}, ""},
		"1 regions":     {[]float32{1, float32(math.NaN())}, ""},
		"names none":    {[]float32{1, 2}, "7\ta\n"},
		"is both":       {[]float32{1, 2}, "1\ta\n1\tb\n"},
		"counts from 0": {[]float32{1, 2}, "0\ta\n1\tb\n"},
		"which column":  {[]float32{1, 2}, "1\t0.5\n2\t0.7\n"},
	} {
		if _, err := load(t, c.labels, "dseg.tsv", c.table); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("error is %v, want one with %q", err, cause)
		}
	}
}

func findReal(t *testing.T, name string) *connectome.Atlas {
	t.Helper()
	atlas, err := Find(name, need.ABIDE(t, resources))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return atlas
}

func TestRealAtlases(t *testing.T) {
	for name, want := range map[string]struct {
		regions     int
		first, last string
	}{
		"cc200":        {200, "Occipital_Mid_L", "Temporal_Sup_L"},
		"cc400":        {392, "Cerebelum_4_5_L", "Frontal_Mid_L"},
		"aal":          {116, "Precentral_L", "Vermis_10"},
		"dosenbach160": {161, "vmPFC", "Region 223"},
	} {
		t.Run(name, func(t *testing.T) {
			atlas := findReal(t, name)
			first, last := atlas.Regions[0].Name, atlas.Regions[len(atlas.Regions)-1].Name
			if atlas.Name != name || len(atlas.Regions) != want.regions || first != want.first || last != want.last {
				t.Errorf("%s has %d regions, from %s to %s", atlas.Name, len(atlas.Regions), first, last)
			}
			var header []string
			for _, r := range atlas.Regions {
				header = append(header, fmt.Sprint("#", r.Label))
				if name == "aal" && (strings.HasSuffix(r.Name, "_L") && r.MNI[0] > 0 || strings.HasSuffix(r.Name, "_R") && r.MNI[0] < 0) {
					t.Errorf("%s lies at %v", r.Name, r.MNI)
				}
			}
			scans, _ := filepath.Glob(filepath.Join(need.ABIDE(t), "Outputs", "*", "*", "rois_"+name, "*.1D"))
			for _, path := range scans[:min(3, len(scans))] {
				text, err := os.ReadFile(path)
				if line, _, _ := strings.Cut(string(text), "\n"); err != nil || !slices.Equal(strings.Fields(line), header) {
					t.Errorf("%s has its regions in another order; error %v", path, err)
				}
			}
		})
	}
}

func TestCentresAgreeWithTheCraddockTable(t *testing.T) {
	table, err := os.ReadFile(need.ABIDE(t, resources, "CC200_ROI_labels.csv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(table), "\n")[1:]
	for i, region := range findReal(t, "cc200").Regions {
		var label, voxels int
		var x, y, z float64
		if _, err := fmt.Sscanf(lines[i], "%d, %d, (%g;%g;%g)", &label, &voxels, &x, &y, &z); err != nil {
			t.Fatal(err)
		}
		got := region.MNI
		if max(math.Abs(float64(got[0])-x), math.Abs(float64(got[1])-y), math.Abs(float64(got[2])-z)) > 0.051 {
			t.Errorf("label %d lies at %v, but the table has %s", label, got, lines[i][:30])
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("index\tname\n1\ta\n")
	f.Add("1,caf\xe9" + strings.Repeat(",", 300))
	f.Add("ROI number,AAL\n1,[\"None\": 0.6][\"a\": 0.4]\n")
	f.Fuzz(func(t *testing.T, table string) {
		rows, _ := delimited.ReadAll(strings.NewReader(table))
		if names, _ := tableNames(rows); len(names) > len(rows) {
			t.Errorf("%d names from %d rows", len(names), len(rows))
		}
	})
}
