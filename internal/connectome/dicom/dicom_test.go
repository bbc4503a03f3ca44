package dicom_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/internal/connectome/dicom"
	"github.com/boldbox/boldbox/internal/connectome/dicom/dicomwrite"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"pgregory.net/rapid"
)

const volumes = 21

var forms = map[string]dicomwrite.Form{"mosaic": dicomwrite.Mosaic, "slices": dicomwrite.Slices, "enhanced": dicomwrite.Enhanced}

func series(form dicomwrite.Form, pose volume.Affine) dicomwrite.Series {
	return dicomwrite.Series{
		Grid: volume.Grid{Size: [3]int{6, 4, 5}, Affine: pose.After(volume.Affine{{-3, 0, 0, 10}, {0, -2.5, 0, 20}, {0, 0, 4, -30}})},
		Form: form, Patient: "P1", Description: "rest", Number: 7, RepetitionTime: 2, SliceTimes: []float64{0, 1.2, 0.4, 1.6, 0.8},
	}
}

// export gives each voxel its place in the run as its value, and the files names in no order.
func export(s dicomwrite.Series) (files fstest.MapFS, names []string) {
	files = fstest.MapFS{}
	for number, data := range s.Files(func(yield func([]float32) bool) {
		for t := range volumes {
			if !yield(s.New().Map(func(i int, _ float32) float32 { return float32(t*s.Voxels() + i) }).Data) {
				return
			}
		}
	}) {
		names = append(names, fmt.Sprintf("%d/%08x", number%3, crc32.ChecksumIEEE(fmt.Append(nil, s.Number, s.Patient, number))))
		files[names[number]] = &fstest.MapFile{Data: data}
	}
	return files, names
}

// read returns the run if each voxel of its first volumes is where the series put it.
func read(t testing.TB, files fs.FS, want dicomwrite.Series) (*dicom.Run, error) {
	t.Helper()
	r, err := scan(t, files)[0].Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	got, toWanted := r.New(), want.Affine.Inverse()
	for v := range r.Volumes {
		if err := r.Next(got.Data); err != nil {
			return nil, err
		}
		for i, at := range got.Positions() {
			if place := int(got.Data[i]) - v*want.Voxels(); volume.Distance(toWanted.Apply(at), want.Index(place)) > 1e-3 || place < 0 {
				t.Fatalf("volume %d has %v at %v", v, got.Data[i], at)
			}
		}
	}
	return r.Run, nil
}

func TestEveryFormGivesEachVoxelItsPlaceAndTime(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		angle := rapid.Float64Range(-3, 3)
		pose := volume.Rotation(volume.Point{angle.Draw(r, "x"), angle.Draw(r, "y"), angle.Draw(r, "z")})
		if rapid.Bool().Draw(r, "slices run backwards") {
			pose = pose.After(volume.Affine{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, -1, 0}})
		}
		s := series(dicomwrite.Form(rapid.IntRange(0, 2).Draw(r, "form")), pose)
		s.Implicit = rapid.Bool().Draw(r, "implicit")
		files, names := export(s)
		files["copy"], files["DICOMDIR"] = files[names[3]], &fstest.MapFile{Data: append(make([]byte, 128), "DICM"...)}
		run, err := read(t, files, s)
		if err != nil || run.Volumes != volumes || run.RepetitionTime != 2 {
			r.Fatalf("got %+v, %v", run, err)
		}
		toWanted := s.Affine.Inverse().After(run.Affine)
		for z, time := range run.SliceTimes {
			if own := int(toWanted.Apply(volume.Point{0, 0, float64(z)})[2] + 0.5); math.Abs(time-s.SliceTimes[own]) > 1e-3 {
				r.Fatalf("slice times %v", run.SliceTimes)
			}
		}
		if len(run.SliceTimes) != 5 {
			r.Fatal("no slice times")
		}
	})
}

func TestWhatIsMissingIsNeverGuessed(t *testing.T) {
	for name, c := range map[string]struct {
		form    string
		missing func(file int) bool
		want    string
	}{
		"a mosaic":                 {"mosaic", func(f int) bool { return f == 9 }, "missing near volume 10"},
		"the second mosaic":        {"mosaic", func(f int) bool { return f == 1 }, "missing"},
		"an enhanced file":         {"enhanced", func(f int) bool { return f == 9 }, "missing near volume 10"},
		"a slice":                  {"slices", func(f int) bool { return f == 47 }, "missing near volume 10"},
		"a slice of the first":     {"slices", func(f int) bool { return f == 2 }, "lack slices"},
		"a volume's slices":        {"slices", func(f int) bool { return f/5 == 9 }, "missing near volume 10"},
		"a slice of every volume":  {"slices", func(f int) bool { return f%5 == 2 }, "unevenly"},
		"every other slice of all": {"slices", func(f int) bool { return f%5%2 == 1 }, "slices are missing"},
		"the end of the last":      {"slices", func(f int) bool { return f > 102 }, ""},
	} {
		s := series(forms[c.form], volume.Identity)
		files, names := export(s)
		for file, name := range names {
			if c.missing(file) {
				delete(files, name)
			}
		}
		if run, err := read(t, files, s); c.want == "" && (err != nil || run.Volumes != volumes-1 || len(run.Notes) != 1) || c.want != "" && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got the error %v, want %q", name, err, c.want)
		}
	}
}

func TestDoubtfulHeadersAreRefusedWithTheCause(t *testing.T) {
	set := func(tag uint32, e dicomwrite.Element) func(int, dicomwrite.DataSet) {
		return func(_ int, set dicomwrite.DataSet) {
			if set[tag] = e; e.Kind == "" {
				delete(set, tag)
			}
		}
	}
	for want, c := range map[string]struct {
		form string
		edit func(int, dicomwrite.DataSet)
	}{
		"no orientation":         {"slices", set(0x0020_0037, dicomwrite.Element{})},
		"right angles":           {"slices", set(0x0020_0037, dicomwrite.Text("DS", 1, 0, 0, 1, 0, 0))},
		"contradict their":       {"enhanced", set(0x0020_0037, dicomwrite.Text("DS", 1, 0, 0, 0, 0.8, 0.6))},
		"contradict each other":  {"slices", set(0x0020_0020, dicomwrite.Text("CS", "R", "P"))},
		"keeping private tags":   {"mosaic", set(0x0029_1010, dicomwrite.Element{})},
		"JPEG 2000: export":      {"mosaic", set(0x0002_0010, dicomwrite.Text("UI", "1.2.840.10008.1.2.4.90"))},
		"big-endian":             {"mosaic", set(0x0002_0010, dicomwrite.Text("UI", "1.2.840.10008.1.2.2"))},
		"fewer pixels":           {"mosaic", set(0x7FE0_0010, dicomwrite.Element{Kind: "OW", Value: []byte{0, 0}})},
		"same place and time":    {"mosaic", set(0x0020_0013, dicomwrite.Text("IS", 1))},
		"where each of a file's": {"enhanced", set(0x5200_9230, dicomwrite.Element{})},
		"differ in orientation": {"slices", func(file int, set dicomwrite.DataSet) {
			if file == 30 {
				set[0x0020_0037] = dicomwrite.Text("DS", -1, 0, 0, 0, 1, 0)
			}
		}},
	} {
		s := series(forms[c.form], volume.Identity)
		s.Edit = c.edit
		files, _ := export(s)
		if _, err := read(t, files, s); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileThatIsCutShortRefusesItsRun(t *testing.T) {
	for name, form := range forms {
		for _, keep := range []int{200, -200, -10} {
			s := series(form, volume.Identity)
			files, names := export(s)
			cut := files[names[8]]
			if cut.Data = cut.Data[:(keep+len(cut.Data))%len(cut.Data)]; name == "mosaic" && keep != 200 {
				cut.Data = cut.Data[:len(cut.Data)-200] // past the empty tiles
			}
			for _, found := range scan(t, files) {
				r, err := found.Open()
				for err == nil {
					err = r.Next(make([]float32, s.Voxels()))
				}
				if errors.Is(err, io.EOF) {
					t.Errorf("%s, cut at %d: it was read whole", name, keep)
				}
			}
		}
	}
}

func TestOfSeveralEchoesTheUsualIsTaken(t *testing.T) {
	s := series(dicomwrite.Mosaic, volume.Identity)
	files, _ := export(s)
	for _, echo := range []int{14, 52} {
		other := s
		other.Edit = func(_ int, set dicomwrite.DataSet) {
			set[0x0018_0081] = dicomwrite.Text("DS", echo)
			clear(set[0x7FE0_0010].Value)
		}
		more, _ := export(other)
		for name, file := range more {
			files[fmt.Sprint(name, echo)] = file
		}
	}
	if run, err := read(t, files, s); err != nil || run.Volumes != volumes || !strings.Contains(run.Notes[0], "of 3 echoes, the one at 30 ms") {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestAStudyIsSortedIntoSeries(t *testing.T) {
	files, want := fstest.MapFS{}, []string{}
	for i, c := range []struct{ description, sequence, imageType, want string }{
		{"Resting_State", "EP", "M", "rest/"},
		{"rs-fMRI AP", "EP", "M", "rest/"},
		{"func_task-rest_run-2", "EP", "M", "rest/"},
		{"ep2d_bold interesting", "EP", "M", "/"},
		{"func_task-faces", "EP", "M", "faces/"},
		{"Finger tapping", "EP", "M", "finger/"},
		{"t1_mprage", "GR", "M", "/not an echo-planar MR series"},
		{"dti", "EP", "DIFFUSION", "/a diffusion series"},
		{"pCASL", "EP", "M", "/a perfusion series"},
		{"rest", "EP", "P", "rest/phase images"},
		{"MoCoSeries", "EP", "MOCO", "/a copy that the scanner has processed"},
	} {
		s := series(dicomwrite.Slices, volume.Identity)
		s.Number, s.Description, s.Edit = i, c.description, func(_ int, set dicomwrite.DataSet) {
			set[0x0018_0020], set[0x0008_0008] = dicomwrite.Text("CS", c.sequence), dicomwrite.Text("CS", "ORIGINAL", "PRIMARY", c.imageType)
		}
		own, _ := export(s)
		maps.Copy(files, own)
		want = append(want, c.want)
	}
	var got []string
	for _, s := range scan(t, files) {
		if got = append(got, s.Task()+"/"+s.NotBOLD()); strings.Contains(fmt.Sprintf("%+v", *s), "Simulated^Person") {
			t.Error("the patient's name was kept")
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSeriesBeyondTheMemoryOfASearchAreReadAgain(t *testing.T) {
	dicom.KeepSlices(t, 30)
	for name, form := range forms {
		s := series(form, volume.Identity)
		files, names := export(s)
		files["copy"], files["notes"] = files[names[3]], &fstest.MapFile{Data: []byte("no image")}
		if run, err := read(t, files, s); err != nil || run.Volumes != volumes {
			t.Errorf("%s: got %+v, %v", name, run, err)
		}
		found := scan(t, files)
		s.Patient = "P2"
		others, otherNames := export(s)
		files[names[5]] = others[otherNames[5]]
		if _, err := found[0].Open(); len(found) != 1 || !strings.Contains(fmt.Sprint(err), "changed") {
			t.Errorf("%s: another person's file among %d series gave %v", name, len(found), err)
		}
		for _, name := range otherNames[len(otherNames)/volumes*10:] {
			delete(others, name)
		}
		if got := scan(t, others)[0].NotBOLD(); got != "a series of only 10 volumes" {
			t.Errorf("%s: a short series is %q", name, got)
		}
	}
}

// A value that is longer than one read is passed by seeking, which succeeds beyond a file's end.
func TestAFileThatEndsInsideALongValueIsCutShort(t *testing.T) {
	s := series(dicomwrite.Mosaic, volume.Identity)
	s.Edit = func(_ int, set dicomwrite.DataSet) {
		set[0x0021_1000] = dicomwrite.Element{Kind: "OB", Value: make([]byte, 100_000)}
	}
	files, names := export(s)
	folder := t.TempDir()
	if _, err := read(t, files, s); err != nil {
		t.Fatal(err)
	}
	files[names[volumes-1]].Data = files[names[volumes-1]].Data[:50_000]
	if err := os.CopyFS(folder, files); err != nil {
		t.Fatal(err)
	}
	for _, fsys := range []fs.FS{files, os.DirFS(folder)} {
		if _, err := read(t, fsys, s); !strings.Contains(fmt.Sprint(err), "cut short") {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzScan changes one file of a sound series.
func FuzzScan(f *testing.F) {
	var studies []fstest.MapFS
	for form := range dicomwrite.Enhanced + 1 {
		s := series(form, volume.Identity)
		s.Implicit = form == dicomwrite.Slices
		files, names := export(s)
		studies = append(studies, fstest.MapFS{"b": files[names[1]], "c": files[names[2]]})
		f.Add(uint8(form), files[names[0]].Data)
	}
	f.Fuzz(func(t *testing.T, form uint8, data []byte) {
		files := maps.Clone(studies[int(form)%len(studies)])
		files["a"] = &fstest.MapFile{Data: data}
		for _, s := range scan(t, files) {
			_, _ = s.NotBOLD(), s.Task()
			if r, err := s.Open(); err == nil && r.Voxels() < 1<<20 {
				if r.Volumes < 1 || !(r.Spacing(0)*r.Spacing(1)*r.Spacing(2) > 0) {
					t.Fatalf("got %+v", r.Run)
				}
				_ = r.Next(make([]float32, r.Voxels()))
			}
		}
	})
}
