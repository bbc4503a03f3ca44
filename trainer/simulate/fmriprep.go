package simulate

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// RepetitionTime is the seconds between the volumes of a simulated image.
const RepetitionTime = 2.5

// An Acquisition is one run of a simulated person.
type Acquisition struct {
	// Subject is the index of the person, whose BIDS label is [Label].
	Subject int
	// Task is "rest" if empty.
	Task string
	// Run counts from 1. With 0, the files name no run.
	Run int
	// Motion is the mean framewise displacement to aim for, in millimetres. With 0, it is the subject's own.
	Motion float64
}

// Label returns the BIDS label of subject i.
func Label(i int) string { return fmt.Sprintf("simulated%05d", i+1) }

// WriteFMRIPrep writes runs into dir as fMRIPrep lays them out: images in MNI
// space that are not denoised, each beside its confounds. A person's runs share
// their signal, and differ in motion and noise.
func (s *Study) WriteFMRIPrep(dir string, runs ...Acquisition) error {
	files := map[string][]byte{
		"dataset_description.json": []byte(`{"Name": "Simulated scans", "BIDSVersion": "1.4.0", "DatasetType": "derivative", "GeneratedBy": [{"Name": "fMRIPrep"}]}`),
	}
	for _, run := range runs {
		scan, random := s.Scan(run.Subject), s.random(confoundStream, run.Subject<<8|run.Run)
		if run.Motion == 0 {
			run.Motion = s.Subject(run.Subject).Motion
		}
		noise := newConfounds(scan.TimePoints, run.Motion, random)
		noise.spoil(scan, random)
		image, err := s.image(scan)
		if err != nil {
			return err
		}
		const bold = "_space-MNI152NLin2009cAsym_desc-preproc_bold"
		files[run.stem()+bold+".nii.gz"] = image
		files[run.stem()+bold+".json"] = fmt.Appendf(nil, `{"RepetitionTime": %g}`, RepetitionTime)
		files[run.stem()+"_desc-confounds_timeseries.tsv"] = noise.table(scan)
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func (a Acquisition) stem() string {
	if a.Task == "" {
		a.Task = "rest"
	}
	stem := fmt.Sprintf("sub-%[1]s/func/sub-%[1]s_task-%s", Label(a.Subject), a.Task)
	if a.Run > 0 {
		stem += fmt.Sprint("_run-", a.Run)
	}
	return stem
}

// confounds have a row a volume: six motion parameters, and then the tissues' components.
type confounds struct {
	rows         [][]float64
	displacement []float64
}

const (
	motionParameters, components = 6, 5
	headRadius                   = 50 // mm, by which a rotation counts as a displacement
)

func newConfounds(volumes int, meanMotion float64, random *rand.Rand) confounds {
	c := confounds{displacement: make([]float64, volumes)}
	position := make([]float64, motionParameters)
	for t := range volumes {
		deviation := meanMotion / motionParameters * math.Sqrt(math.Pi/2)
		if random.Float64() < 0.03 { // a jolt
			deviation *= 5
		}
		row := make([]float64, motionParameters+components)
		scatter(row[motionParameters:], 1, random)
		for i := range position {
			step := deviation * random.NormFloat64()
			position[i], c.displacement[t] = position[i]+step, c.displacement[t]+math.Abs(step)
			if row[i] = position[i]; i >= 3 {
				row[i] /= headRadius
			}
		}
		c.rows = append(c.rows, row)
	}
	return c
}

// spoil adds the scanner's baseline and drift, and each region's share of the confounds.
func (c confounds) spoil(scan *connectome.Scan, random *rand.Rand) {
	const baseline, drift = 1000, 30
	for region := range scan.Regions {
		weights := make([]float64, motionParameters+components)
		scatter(weights[:3], 60, random)
		scatter(weights[3:motionParameters], 60*headRadius, random)
		scatter(weights[motionParameters:], 3, random)
		for t, row := range c.rows {
			scan.Values[t*scan.Regions+region] += baseline + drift*float64(t)/float64(len(c.rows)) + floats.Dot(weights, row)
		}
	}
}

func (c confounds) table(scan *connectome.Scan) []byte {
	header := "global_signal white_matter csf framewise_displacement trans_x trans_y trans_z rot_x rot_y rot_z"
	text := []byte(strings.ReplaceAll(header, " ", "\t"))
	for i := range components {
		text = fmt.Appendf(text, "\ta_comp_cor_%02d", i)
	}
	for t, row := range c.rows {
		displacement := fmt.Sprintf("%.6f", c.displacement[t])
		if t == 0 {
			displacement = "n/a"
		}
		global := stat.Mean(scan.Values[t*scan.Regions:][:scan.Regions], nil)
		text = fmt.Appendf(text, "\n%.4f\t%.4f\t%.4f\t%s", global, 800+row[motionParameters], 1200+row[motionParameters+1], displacement)
		for _, value := range row {
			text = fmt.Appendf(text, "\t%.8f", value)
		}
	}
	return append(text, '\n')
}

// image paints a series on every other voxel of the atlas, which keeps the file small.
func (s *Study) image(scan *connectome.Scan) ([]byte, error) {
	const stride, gain = 2, 10 // the gain keeps a decimal of each value
	header := nifti.Header{Size: [3]int{sizeX / stride, sizeY / stride, sizeZ / stride}, Volumes: scan.TimePoints, Affine: s.atlas.Volume.Affine, Space: nifti.MNI}
	for axis := range 3 {
		header.Affine[axis][axis] *= stride
	}
	values := make([]int16, header.Voxels()*header.Volumes)
	for voxel := range header.Voxels() {
		x, y, z := voxel%header.Size[0], voxel/header.Size[0]%header.Size[1], voxel/header.Size[0]/header.Size[1]
		region := int(s.atlas.Volume.Voxels[stride*(x+sizeX*(y+sizeY*z))]) - 1
		for t := 0; region >= 0 && t < header.Volumes; t++ {
			values[t*header.Voxels()+voxel] = int16(math.Round(gain * scan.Values[t*scan.Regions+region]))
		}
	}
	var file bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed) // the level is valid
	err := errors.Join(nifti.Write(packer, header, values), packer.Close())
	return file.Bytes(), err
}
