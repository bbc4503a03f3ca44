package simulate

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/internal/connectome/dicom/dicomwrite"
	"github.com/boldbox/boldbox/internal/connectome/paint"
	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// RawSeries describes the scanner's export of subject i, and yields its volumes.
func (s *Study) RawSeries(i int) (dicomwrite.Series, iter.Seq[[]float32]) {
	const across, slices, voxel = 56, 38, 3.8
	random, scan, atlas := s.random(headStream, i), s.Scan(i), *s.atlas
	atlas.Tissue = Tissue()
	// Scanners store rows from the right to the left, and from the front to the back.
	grid := volume.Grid{Size: [3]int{across, across, slices}, Affine: volume.Affine{
		{-voxel, 0, 0, voxel * across / 2}, {0, -voxel, 0, voxel*across/2 - 14}, {0, 0, voxel, -62},
	}}
	tilt := volume.Rotation(volume.Point{0.15 * random.NormFloat64(), 0.04 * random.NormFloat64(), 0.04 * random.NormFloat64()})
	head := paint.Synthetic(&atlas, grid, tilt.After(volume.Scaling(0.9+0.05*random.Float64())))
	series := dicomwrite.Series{Grid: grid, Patient: s.Subject(i).ID, Description: "resting state", Number: 4, RepetitionTime: 2}
	return series, head.Volumes(scan, paint.Motion(scan.TimePoints, s.Subject(i).Motion, random), random)
}

// WriteRaw writes the run of subject i as a scanner exports it, in DICOM, to a folder that it creates.
func (s *Study) WriteRaw(dir string, i int) error {
	series, volumes := s.RawSeries(i)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for number, data := range series.Files(volumes) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("IM%06d", number+1)), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
