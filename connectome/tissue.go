package connectome

import (
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/packed"
)

// Tissue holds maps of MNI space, to which a scan from the scanner is registered.
type Tissue struct {
	Size   [3]int
	Affine [3][4]float64 // from voxel indices to MNI millimetres
	// Grey, White and Fluid are probabilities in steps of 1/127, x fastest.
	Grey, White, Fluid packed.Slice[int8]
	// Notice is what the maps' licence asks to travel with them.
	Notice string `json:",omitempty"`
}

func (t *Tissue) validate() error {
	if t == nil {
		return nil
	}
	voxels, err := checkGrid(t.Size, t.Affine)
	if err != nil {
		return fmt.Errorf("the tissue maps' %w", err)
	}
	if len(t.Grey) != voxels || len(t.White) != voxels || len(t.Fluid) != voxels || min(t.Size[0], t.Size[1], t.Size[2]) < 2 {
		return errors.New("the tissue maps do not fit their grid")
	}
	var brain float64
	for i, grey := range t.Grey {
		brain += float64(int(grey)+int(t.White[i])) / 127
	}
	// The bounds also keep a wrong affine from asking for a huge template.
	grid := volume.Grid{Size: t.Size, Affine: t.Affine}
	litres := brain * grid.Spacing(0) * grid.Spacing(1) * grid.Spacing(2) / 1e6
	if reach := volume.Distance(grid.Affine.Apply(grid.Index(0)), grid.Affine.Apply(grid.Index(voxels-1))); litres < 0.5 || litres > 3 || reach > 700 {
		return fmt.Errorf("the tissue maps hold %.2g litres of grey and white matter within %.0f mm, which is no brain", litres, reach)
	}
	return nil
}
