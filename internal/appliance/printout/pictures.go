package printout

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"sync"

	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

const (
	listedRegions = 8
	brainPixels   = 1000 // across
	heatMapPixels = 200  // at least, as viewers blur a smaller picture
	heatShades    = 16   // four bits a pixel
)

// pictures are those of one scan.
type pictures struct {
	strongest    []picture.Ranked
	regions      markings // lie over the renderer's outline
	heatMap      []byte   // PNG; nil if it cannot be drawn
	registration []byte   // PNG; nil unless the scan was raw
}

// A renderer draws for one pack, on any number of goroutines.
type renderer struct {
	pack    *modelpack.Pack
	heatMap *picture.HeatMap
	brain   *picture.Brain // nil if the atlas has no volume
	size    image.Point    // of outline
	outline []byte         // the empty views as PNG, which all pages share
	paths   sync.Map       // each *picture.Shape that has been traced, as PDF
}

func newRenderer(pack *modelpack.Pack) *renderer {
	regions := len(pack.Atlas.Regions)
	a := &renderer{
		pack:    pack,
		heatMap: picture.NewHeatMap(pack.Atlas, pack.Profile.Correlations.Mean, (heatMapPixels+regions-1)/regions*regions, picture.Light),
		brain:   picture.NewBrain(pack.Atlas, brainPixels, picture.Light),
	}
	if a.brain != nil {
		empty := a.brain.Draw(nil)
		a.size, a.outline = empty.Rect.Size(), encode(empty)
	}
	return a
}

func (a *renderer) draw(detail *batch.Detail) (p pictures) {
	if detail == nil {
		return p
	}
	p.strongest = picture.Strongest(a.pack.Atlas, detail.Contribution, listedRegions)
	if a.brain != nil {
		p.regions = a.mark(p.strongest)
	}
	if detail.Registration != nil {
		p.registration = encode(detail.Registration)
	} else if detail.Correlations != nil {
		shades := make([]uint8, len(detail.Correlations))
		for i, step := range detail.Correlations {
			shades[i] = uint8(int(step)+128) / (256 / heatShades)
		}
		img := a.heatMap.Arrange(shades, heatShades/2)
		img.Palette = heatPalette
		p.heatMap = encode(img)
	}
	return p
}

// heatPalette only darkens from −1 to 1, so it reads the same in greyscale.
var heatPalette = func() (shades color.Palette) {
	ramp := picture.Palette{Negative: paper, Background: color.RGBA{0xCF, 0xDF, 0xEC, 0xFF}, Positive: color.RGBA{0x02, 0x14, 0x3A, 0xFF}}
	for i := range heatShades {
		shades = append(shades, ramp.Shade(float64(2*i+1)/heatShades-1))
	}
	return shades
}()

// compressors are kept, as each is far larger than a picture.
type compressors struct{ pool sync.Pool }

func (c *compressors) Put(buffer *png.EncoderBuffer) { c.pool.Put(buffer) }

func (c *compressors) Get() *png.EncoderBuffer {
	buffer, _ := c.pool.Get().(*png.EncoderBuffer)
	return buffer
}

var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &compressors{}}

// encode returns nil for a picture without pixels, the only kind that fails.
func encode(img image.Image) []byte {
	var file bytes.Buffer
	if encoder.Encode(&file, img) != nil {
		return nil
	}
	return file.Bytes()
}
