package scanfile

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// AtlasImageAdvice ends the refusal of an image for an atlas that has none.
const AtlasImageAdvice = "train with --atlas IMAGE"

// readImage reduces a 4D NIfTI image to its regions' means.
func (r *Reader) readImage(src *bufio.Reader, yield sink) error {
	r.unzipped.left += nifti.MaxBytes // the image's header is held to that limit instead
	image, err := nifti.NewReader(src)
	switch {
	case err != nil:
		return err
	case image.Volumes == 1:
		return errors.New("a 3D image, such as a mask or an anatomical scan: give the 4D image of the whole run")
	case r.Atlas == nil:
		return errors.New("a NIfTI scan needs the atlas's image: give it with --atlas IMAGE")
	case r.Atlas.Volume == nil:
		return fmt.Errorf("a NIfTI scan needs an image of atlas %s, and the pack has none: give the regions' time series, or %s", r.Atlas.Name, AtlasImageAdvice)
	}
	regions := len(r.Atlas.Regions)
	if err := checkSize(regions, image.Volumes); err != nil {
		return err
	}
	if regions*image.Volumes > MaxValues {
		return errValues
	}
	if r.Image != nil {
		if scan, err := r.Image(image); err != nil {
			return err
		} else if scan != nil {
			yield(scan, nil)
			return nil
		}
	}
	if r.grid.values, err = image.RegionMeans(r.grid.values[:0], r.Atlas); err != nil {
		return err
	}
	r.scan = connectome.Scan{Kind: connectome.Series, Regions: regions, TimePoints: image.Volumes, Values: r.grid.values}
	r.scan.RepetitionTime = image.RepetitionTime
	yield(&r.scan, nil)
	return nil
}
