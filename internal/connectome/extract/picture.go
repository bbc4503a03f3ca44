package extract

import (
	"image"
	"image/color"

	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// The picture has a sagittal, a coronal and an axial slice of MNI space, with the person's left on the left.
const (
	pixelSize             = 1.25 // millimetres
	sideWidth, frontWidth = 160, 128
	pictureHeight         = 156
	outlineIndex          = 255
)

var palette = func() (p color.Palette) {
	for level := range outlineIndex {
		p = append(p, color.Gray{Y: uint8(level)})
	}
	return append(p, color.RGBA{R: 255, G: 110, B: 20, A: 255})
}()

// placeOf returns the point that a pixel shows.
func placeOf(x, y int) volume.Point {
	up := pixelSize * float64(pictureHeight/2-y)
	switch {
	case x < sideWidth:
		return volume.Point{8, pixelSize*float64(x-sideWidth/2) - 18, up + 6}
	case x < sideWidth+frontWidth:
		return volume.Point{pixelSize * float64(x-sideWidth-frontWidth/2), -20, up + 6}
	}
	return volume.Point{pixelSize * float64(x-sideWidth-frontWidth-frontWidth/2), up - 18, 14}
}

// An outline is a picture of just the edge of the template's brain and ventricles.
type outline struct {
	*image.Paletted
	places kernel.Matrix // a column for each pixel
}

func newOutline(gm, wm volume.Volume) *outline {
	o := &outline{Paletted: image.NewPaletted(image.Rect(0, 0, sideWidth+2*frontWidth, pictureHeight), palette)}
	places := make([]volume.Point, len(o.Pix))
	for i := range places {
		places[i] = placeOf(i%o.Stride, i/o.Stride)
	}
	o.places = volume.Columns(places)
	tissue := gm.Clone()
	kernel.Axpy(tissue.Data, 1, wm.Data)
	shares := tissue.Smooth(1.5).At(o.places)
	for i, share := range shares[:len(shares)-o.Stride] {
		if inside := share > 0.5; inside != (shares[i+1] > 0.5) || inside != (shares[i+o.Stride] > 0.5) {
			o.Pix[i] = outlineIndex
		}
	}
	return o
}

func (o *outline) draw(fit *register.Result) *image.Paletted {
	picture, flat := image.NewPaletted(o.Rect, palette), fit.Flat
	flat.Affine = fit.Affine.Inverse().After(flat.Affine)
	for i, value := range flat.At(fit.Displace(o.places)) {
		picture.Pix[i] = max(o.Pix[i], uint8(volume.Clamp(165*value*(0.6+0.4*value), 0, outlineIndex-1)))
	}
	return picture
}
