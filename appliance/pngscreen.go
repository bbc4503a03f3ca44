package appliance

import (
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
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
	file, err := os.CreateTemp(filepath.Dir(s.path), ".screen-*.png")
	if err != nil {
		return fmt.Errorf("writing %s: %w", s.path, err)
	}
	defer os.Remove(file.Name())
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := errors.Join(encoder.Encode(file, img), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", s.path, err)
	}
	return os.Rename(file.Name(), s.path)
}
