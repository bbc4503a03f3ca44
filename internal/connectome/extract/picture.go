package extract

import (
	"image"
	"image/color"

	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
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
type outline struct{ *image.Paletted }

func newOutline(gm, wm volume.Volume) *outline {
	o := &outline{image.NewPaletted(image.Rect(0, 0, sideWidth+2*frontWidth, pictureHeight), palette)}
	tissue, toVoxels := gm.Map(func(i int, grey float32) float32 { return grey + wm.Data[i] }).Smooth(1.5), gm.Affine.Inverse()
	inside := func(x, y int) bool {
		share, _ := tissue.At(toVoxels.Apply(placeOf(x, y)))
		return share > 0.5
	}
	for i := range o.Pix {
		if x, y := i%o.Stride, i/o.Stride; inside(x, y) != inside(x+1, y) || inside(x, y) != inside(x, y+1) {
			o.Pix[i] = outlineIndex
		}
	}
	return o
}

func (o *outline) draw(fit *register.Result) *image.Paletted {
	picture, toVoxels := image.NewPaletted(o.Rect, palette), fit.Flat.Affine.Inverse()
	for i, index := range o.Pix {
		if picture.Pix[i] = index; index != outlineIndex {
			value, _ := fit.Flat.At(toVoxels.Apply(fit.Apply(placeOf(i%o.Stride, i/o.Stride))))
			picture.Pix[i] = uint8(min(165*value*(0.6+0.4*value), outlineIndex-1))
		}
	}
	return picture
}
