package dicom

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/boldbox/boldbox/internal/connectome/volume"
)

func vec[F float32 | float64](v []F) r3.Vec {
	return r3.Vec{X: float64(v[0]), Y: float64(v[1]), Z: float64(v[2])}
}

// axes returns the steps from one pixel to the next, along a row and down a column.
func (f *frame) axes() (alongRow, downColumn r3.Vec) {
	return r3.Scale(f.spacing[1], vec(f.orientation[:3])), r3.Scale(f.spacing[0], vec(f.orientation[3:]))
}

const unsureSides = ", so left cannot be told from right"

// checkOrientation refuses a frame whose place is absent, impossible, or not that of the series' first.
func (f *frame) checkOrientation(first *frame, edgeLetters string) error {
	row, column := vec(f.orientation[:3]), vec(f.orientation[3:])
	// A scanner that follows the head turns the slices of a whole volume a little.
	tolerance := 0.002
	if f.stack > 0 {
		tolerance = 0.1
	}
	switch {
	case math.IsNaN(floats.Sum(f.orientation[:]) + floats.Sum(f.position[:])):
		return errors.New("its images have no orientation or position" + unsureSides)
	case !(f.spacing[0] > 0 && f.spacing[1] > 0):
		return errors.New("its images have no pixel spacing")
	case max(math.Abs(r3.Norm(row)-1), math.Abs(r3.Norm(column)-1), math.Abs(r3.Dot(row, column))) > 0.01:
		return errors.New("its orientation is not two directions at right angles" + unsureSides)
	case !floats.EqualApprox(f.orientation[:], first.orientation[:], tolerance) || !floats.EqualApprox(f.spacing[:], first.spacing[:], 1e-3):
		return errors.New("its images differ in orientation or in spacing")
	case math.IsNaN(f.slope+f.zero) || f.slope == 0:
		return errors.New("its pixels' scale is damaged")
	}
	if ofRow, ofColumn, given := strings.Cut(edgeLetters, `\`); given && (opposes(ofRow, row) || opposes(ofColumn, column)) {
		return errors.New("its two statements of orientation contradict each other" + unsureSides)
	}
	return nil
}

// opposes says whether a direction leads away from the side that its first letter names.
func opposes(letters string, direction r3.Vec) bool {
	towards := map[string]r3.Vec{"L": {X: 1}, "R": {X: -1}, "P": {Y: 1}, "A": {Y: -1}, "H": {Z: 1}, "F": {Z: -1}}
	side, known := towards[letters[:min(len(letters), 1)]]
	return known && r3.Dot(side, direction) < 0.3
}

// grid places a volume whose slices lie at those positions, in order.
func (s *Series) grid(positions []r3.Vec) (volume.Grid, error) {
	alongRow, downColumn := s.first.axes()
	if len(positions) < 2 {
		return volume.Grid{}, errors.New("it has only one slice")
	}
	step := r3.Scale(1/float64(len(positions)-1), r3.Sub(positions[len(positions)-1], positions[0]))
	for i, position := range positions {
		if r3.Norm(r3.Sub(position, r3.Add(positions[0], r3.Scale(float64(i), step)))) > 0.1*r3.Norm(step) {
			return volume.Grid{}, errors.New("its slices are unevenly spaced, so some are missing: export the whole series again")
		}
	}
	if !(math.Abs(r3.Cos(step, r3.Cross(alongRow, downColumn))) > 0.999) {
		return volume.Grid{}, errors.New("its slices' positions contradict their orientation" + unsureSides)
	}
	if declared := s.first.slices; declared > len(positions) || r3.Norm(step) > 1.5*s.first.gap {
		return volume.Grid{}, fmt.Errorf("slices are missing from every volume, which has only %d: export the whole series again", len(positions))
	}
	g := volume.Grid{Size: [3]int{s.tiling.width, s.tiling.height, len(positions)}}
	for j, column := range []r3.Vec{alongRow, downColumn, step, positions[0]} {
		// DICOM's axes point left and back.
		g.Affine[0][j], g.Affine[1][j], g.Affine[2][j] = -column.X, -column.Y, column.Z
	}
	return g, nil
}
