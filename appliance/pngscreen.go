package appliance

import (
	"bytes"
	"image"
	"image/png"

	"github.com/boldbox/boldbox/internal/durable"
)

// PNGScreen returns an OpenScreen for a workstation: a file that always holds
// the latest picture, whole.
func PNGScreen(path string, size image.Point) func() (Screen, error) {
	return func() (Screen, error) { return pngScreen{path, size}, nil }
}

type pngScreen struct {
	path string
	size image.Point
}

func (s pngScreen) Size() image.Point { return s.size }

func (s pngScreen) Close() error { return nil }

func (s pngScreen) Show(img *image.RGBA) error {
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&file, img); err != nil {
		return err
	}
	return durable.Replace(s.path, file.Bytes(), 0o600) // it names patients, and this call ignores the umask
}
