//go:build linux

package hwtest

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/connectome/dicom/dicomwrite"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/trainer/simulate"
)

const volumes = 200 // in a run

// An inputForm is one way in which a clinic has its scans.
type inputForm struct {
	name string
	// distinct is how many people are simulated, an even number. The others are hard links to
	// them, which cost as much to read, though validate then leaves them out as copies.
	distinct int
	people   []int
	write    func(b *testing.B, study *simulate.Study, folder string, person int)
}

var inputForms = []inputForm{
	{"series", 1000, []int{1, 100, 1000}, func(b *testing.B, study *simulate.Study, folder string, person int) {
		must(b, study.WriteScan(filepath.Join(folder, study.Subject(person).File), person))
	}},
	{"fmriprep", 24, []int{1, 100, 1000}, func(b *testing.B, study *simulate.Study, folder string, person int) {
		must(b, study.WriteFMRIPrep(folder, simulate.Acquisition{Subject: person, Motion: 0.1}))
	}},
	{"nifti", 24, []int{1, 100, 1000}, writeRawImage},
	// A DICOM file names its patient, so it cannot be linked, and 1,000 runs would take 60 GB.
	{"dicom", 100, []int{1, 100}, func(b *testing.B, study *simulate.Study, folder string, person int) {
		must(b, study.WriteRaw(filepath.Join(folder, simulate.Label(person)), person))
	}},
}

// benchmarkForms times the commands that take each form of input, with a pack of other people.
func benchmarkForms(b *testing.B) {
	w, cohort, pack := builtWorkstation(b), b.TempDir(), filepath.Join(b.TempDir(), "simulated.pack")
	must(b, simulate.New(simulate.Config{Subjects: 100, TimePoints: volumes}).Write(cohort))
	must(b, atlasfile.WriteTissue(cohort, simulate.Tissue()))
	w.run(b, "train", cohort, "--labels", filepath.Join(cohort, simulate.Table), "-o", pack)
	study := simulate.New(simulate.Config{Subjects: 1000, Sites: 1, TimePoints: volumes, Seed: 1})
	for _, form := range inputForms {
		originals := b.TempDir()
		for _, n := range form.people {
			b.Run(fmt.Sprintf("%s/people=%d", form.name, n), func(b *testing.B) {
				folder, output := form.folder(b, study, originals, n), b.TempDir()
				prepared := filepath.Join(output, "prepared")
				w.measure(b, "score", nil, "score", pack, folder)
				w.measure(b, "prepare", []string{prepared}, "prepare", folder, "--pack", pack, "-o", prepared)
				if n > 1 {
					w.measure(b, "validate", nil, "validate", pack, folder, "--labels", writeLabels(b, study, n), "--report", filepath.Join(output, "report.html"))
				}
				w.measureStick(b, "stick", pack, folder)
			})
		}
	}
	// One person is prepared from among so many exports, all of whose headers are read.
	for _, n := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint("search/people=", n), func(b *testing.B) {
			folder, prepared := b.TempDir(), filepath.Join(b.TempDir(), "prepared")
			writeRawImage(b, study, folder, 0)
			for person := 1; person <= n; person++ {
				writeHeaders(b, filepath.Join(folder, simulate.Label(person)), simulate.Label(person))
			}
			w.measure(b, "prepare", []string{prepared}, "prepare", folder, "--participant-label", simulate.Label(0), "--pack", pack, "-o", prepared)
		})
	}
}

// folder links n people's scans into a new folder, and simulates those that originals lacks.
func (f inputForm) folder(b *testing.B, study *simulate.Study, originals string, n int) string {
	folder := b.TempDir()
	for person := range n {
		label := simulate.Label(person % f.distinct)
		own := filepath.Join(originals, label)
		if err := os.Mkdir(own, 0o755); err == nil {
			f.write(b, study, own, person%f.distinct)
		}
		must(b, fs.WalkDir(os.DirFS(own), ".", func(name string, entry fs.DirEntry, err error) error {
			link := filepath.Join(folder, strings.ReplaceAll(name, label, simulate.Label(person)))
			if _, absent := os.Stat(link); err != nil || absent == nil {
				return err
			} else if entry.IsDir() {
				return os.Mkdir(link, 0o755)
			}
			return os.Link(filepath.Join(own, name), link)
		}))
	}
	return folder
}

func writeLabels(b *testing.B, study *simulate.Study, n int) string {
	path, table := filepath.Join(b.TempDir(), "labels.csv"), []byte("participant_id,diagnosis\n")
	for person := range n {
		table = fmt.Appendf(table, "%s,%s\n", study.Subject(person).ID, map[bool]string{true: "autism", false: "control"}[study.Subject(person).Case])
	}
	must(b, os.WriteFile(path, table, 0o644))
	return path
}

func writeRawImage(b *testing.B, study *simulate.Study, folder string, person int) {
	series, run := study.RawSeries(person)
	header := nifti.Header{Size: series.Size, Affine: series.Affine, Space: nifti.Scanner, RepetitionTime: series.RepetitionTime}
	var values []int16
	for v := range run {
		for _, value := range v {
			values = append(values, int16(value))
		}
		header.Volumes++
	}
	var image bytes.Buffer
	must(b, nifti.Write(&image, header, values))
	must(b, os.WriteFile(filepath.Join(folder, "sub-"+simulate.Label(person)+"_task-rest_bold.nii"), image.Bytes(), 0o644))
}

// writeHeaders writes a run of mosaics of 34 slices, with hardly any pixels.
func writeHeaders(b *testing.B, folder, patient string) {
	series := dicomwrite.Series{Grid: volume.Grid{Size: [3]int{2, 2, 34}, Affine: volume.Scaling(3)}, Patient: patient, Description: "rest", Number: 1, RepetitionTime: 2}
	must(b, os.Mkdir(folder, 0o755))
	for file, data := range series.Files(slices.Values(slices.Repeat([][]float32{series.New().Data}, volumes))) {
		must(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("IM%06d", file)), data, 0o644))
	}
}
