package source

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// C-PAC calls its template just that, and SPM's is IXI549.
var mniSpace = regexp.MustCompile(`(?i)^(mni$|mni152|icbm152|ixi549|template$)`)

// checkSpace refuses an image that is not registered to MNI space.
func (r Run) checkSpace(h *nifti.Header, atlas *connectome.Atlas) error {
	if evidence := r.otherSpace(h, atlas); evidence != "" {
		if r.isRaw(h, atlas) {
			evidence += "; to read it raw, the atlas needs tissue maps"
		}
		return errors.New("not in MNI space: " + evidence)
	}
	return nil
}

// otherSpace says what shows that an image is not in MNI space, or nothing.
func (r Run) otherSpace(h *nifti.Header, atlas *connectome.Atlas) string {
	const remedy = "; give the run's image in MNI152 space"
	space := r.Entity("space")
	switch {
	case space != "" && !mniSpace.MatchString(space), strings.Contains(r.base(), "+orig"):
		return "its name gives another space" + remedy
	case h.Space == nifti.Talairach:
		return "its header gives Talairach space" + remedy
	case space != "" || h.Space != nifti.Scanner && h.Space != nifti.Aligned:
		return ""
	case onTemplateGrid(h, atlas.Volume):
		return "" // ANTs, SPM and nibabel give those two codes to registered images too
	}
	return "its header gives the scanner's or the person's own space" + remedy + ", with space-MNI152 in its name if the header is wrong"
}

// templateCorners are the lowest coordinates of the grids on which MNI images come.
var templateCorners = [][3]float64{
	{-90, -126, -72},                   // FSL, and MNI152NLin6Asym
	{-96, -132, -78}, {-98, -134, -72}, // MNI152NLin2009c, from TemplateFlow and from its makers
	{-78, -112, -70}, {-78, -112, -50}, // SPM12 and SPM8
}

// onTemplateGrid reports whether an image begins within a voxel of where a template or the atlas does.
func onTemplateGrid(h *nifti.Header, atlas *connectome.Volume) bool {
	own := lowestCorner(h)
	return slices.ContainsFunc(append(slices.Clip(templateCorners), lowestCorner(&nifti.Header{Size: atlas.Size, Affine: atlas.Affine})), func(corner [3]float64) bool {
		for axis, row := range h.Affine {
			if math.Abs(own[axis]-corner[axis]) > max(math.Abs(row[0]), math.Abs(row[1]), math.Abs(row[2])) {
				return false
			}
		}
		return true
	})
}

func lowestCorner(h *nifti.Header) [3]float64 {
	first, last := h.Position(0, 0, 0), h.Position(float64(h.Size[0]-1), float64(h.Size[1]-1), float64(h.Size[2]-1))
	return [3]float64{min(first[0], last[0]), min(first[1], last[1]), min(first[2], last[2])}
}
