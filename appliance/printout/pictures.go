package printout

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"sync"

	"github.com/boldbox/boldbox/connectome/picture"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

const (
	listedRegions = 8
	brainPixels   = 1000 // across
	heatMapPixels = 200  // at least, as viewers blur a smaller picture
	heatShades    = 16   // four bits a pixel
)

// pictures are those of one scan, as PNG. Each is nil if it cannot be drawn.
type pictures struct {
	strongest []picture.Ranked
	regions   []byte // lies over the artist's outline
	heatMap   []byte
}

// An artist draws for one pack, on any number of goroutines.
type artist struct {
	pack    *modelpack.Pack
	heatMap *picture.HeatMap
	brain   *picture.Brain // nil if the atlas has no volume
	glass   *image.RGBA
	outline []byte // glass as PNG, which all pages share
}

func newArtist(pack *modelpack.Pack) *artist {
	regions := len(pack.Atlas.Regions)
	var typical []float32
	if mean := pack.Profile.Correlations.Mean; len(mean) > 0 {
		typical = mean
	}
	// Red counts the shade, for heatPalette to colour.
	counting := picture.Palette{Background: color.RGBA{R: 0x80}, Positive: color.RGBA{R: 0xFF}}
	a := &artist{
		pack:    pack,
		heatMap: picture.NewHeatMap(pack.Atlas, typical, (heatMapPixels+regions-1)/regions*regions, counting),
		brain:   picture.NewBrain(pack.Atlas, brainPixels, picture.Light),
	}
	if a.brain != nil {
		a.glass = a.brain.Draw(nil)
		a.outline = encode(a.glass)
	}
	return a
}

func (a *artist) draw(detail *batch.Detail) (p pictures) {
	if detail == nil {
		return p
	}
	p.strongest = picture.Strongest(a.pack.Atlas, detail.Contribution, listedRegions)
	if a.brain != nil {
		p.regions = encode(overlay(a.brain.Draw(p.strongest), a.glass))
	}
	if detail.Correlations != nil {
		edges := make([]float32, len(detail.Correlations))
		kernel.Dequantize(edges, detail.Correlations, 1.0/127, 0)
		counts := a.heatMap.Draw(edges, 1)
		img := image.NewPaletted(counts.Rect, heatPalette)
		for i := range img.Pix {
			img.Pix[i] = counts.Pix[4*i] / (256 / heatShades)
		}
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

// overlayPalette has a clear colour, then the regions' tints over the brain's greys.
var overlayPalette = func() color.Palette {
	shades, light := color.Palette{color.NRGBA{0xFF, 0xFF, 0xFF, 0}}, picture.Light
	tissue := picture.Palette{Background: light.Background, Positive: light.Tissue}
	for _, light.Background = range []color.RGBA{tissue.Shade(0), tissue.Shade(0.5), tissue.Shade(1)} {
		for step := -12.0; step <= 12; step++ {
			shades = append(shades, light.Shade(step/12))
		}
	}
	return append(shades, light.Outline)
}()

// nearestTint indexes overlayPalette by five bits each of red, green and blue.
var nearestTint = sync.OnceValue(func() (table *[32][32][32]uint8) {
	table = new([32][32][32]uint8)
	for i := range 1 << 15 {
		r, g, b := uint8(i>>10), uint8(i>>5&31), uint8(i&31)
		table[r][g][b] = uint8(1 + overlayPalette[1:].Index(color.RGBA{r<<3 | 4, g<<3 | 4, b<<3 | 4, 0xFF}))
	}
	return table
})

// overlay keeps only the pixels of img that differ from base.
func overlay(img, base *image.RGBA) *image.Paletted {
	changes, nearest := image.NewPaletted(img.Rect, overlayPalette), nearestTint()
	const stretch = 64 // pixels; most stretches hold no change
	for start := 0; start < len(changes.Pix); start += stretch {
		end := min(start+stretch, len(changes.Pix))
		if bytes.Equal(img.Pix[4*start:4*end], base.Pix[4*start:4*end]) {
			continue
		}
		for i := start; i < end; i++ {
			if pixel := [4]uint8(img.Pix[4*i:]); pixel != [4]uint8(base.Pix[4*i:]) {
				changes.Pix[i] = nearest[pixel[0]>>3][pixel[1]>>3][pixel[2]>>3]
			}
		}
	}
	return changes
}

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
