package appliance

import (
	"image"
	"math"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/modelpack"
)

// A scanPictures draws the pictures of one pack's scans for one size of screen.
type scanPictures struct {
	pack    *modelpack.Pack
	size    image.Point
	heatMap *picture.HeatMap
	brain   *picture.Brain // nil if the atlas has no volume
}

func newScanPictures(pack *modelpack.Pack, size image.Point) scanPictures {
	side, width := display.PictureSizes(size)
	palette := picture.Dark
	palette.Negative, palette.Positive = display.CorrelationColours()
	return scanPictures{
		pack: pack, size: size,
		heatMap: picture.NewHeatMap(pack.Atlas, pack.Profile.Correlations.Mean, side, palette),
		brain:   picture.NewBrain(pack.Atlas, width, picture.Dark),
	}
}

// addTo returns a frame's state with its scan's pictures, if it has any.
func (i *scanPictures) addTo(s frame, size image.Point) display.State {
	if s.row == nil || s.row.Detail == nil {
		return s.State
	}
	if i.pack != s.row.Pack || i.size != size {
		*i = newScanPictures(s.row.Pack, size)
	}
	s.Detail = new(*s.Detail)
	if i.brain != nil {
		s.Detail.Brain = i.brain.Draw(strongest(s.row))
	}
	if steps := s.row.Detail.Correlations; steps != nil {
		edges := make([]float32, len(steps))
		for edge, step := range steps {
			edges[edge] = float32(step)
		}
		s.Detail.Connectome = i.heatMap.Draw(edges, math.MaxInt8)
	}
	return s.State
}
