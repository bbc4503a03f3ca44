package appliance

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
)

// describeScan returns a scan's page but for its pictures, which cost more.
func describeScan(row *batch.Row) *display.Detail {
	d := &display.Detail{Record: wording.ResultRecord(row.Pack, row.Result), TimePoints: row.Result.TimePoints, EmptyRegions: len(row.Result.EmptyRegions)}
	switch {
	case row.Detail == nil:
		d.Missing = "This stick holds too many scans to keep pictures of all. Score fewer at once to see them."
		return d
	case row.Detail.Correlations == nil && row.Result.TimePoints > 0:
		d.Missing = "Not kept, as the stick holds so many scans."
	case row.Detail.Correlations == nil:
		d.Missing = "Not available for this file." // a feature vector, or a matrix that was not kept
	}
	if d.Motion = row.Detail.Motion; row.Detail.Registration != nil {
		d.Registration = row.Detail.Registration
	}
	ranked := strongest(row)
	for _, r := range ranked {
		d.Regions = append(d.Regions, display.Region{
			Name:   regionName(r, ranked),
			Weight: float64(r.Value) / math.Abs(float64(ranked[0].Value)),
		})
	}
	return d
}

// regionName adds the atlas's number where several parcels share a name.
func regionName(r picture.Ranked, listed []picture.Ranked) string {
	name := strings.ReplaceAll(r.Name, "_", " ")
	switch {
	case name == "":
		return fmt.Sprint("Region ", r.Label)
	case slices.ContainsFunc(listed, func(other picture.Ranked) bool { return other.Name == r.Name && other.Index != r.Index }):
		return fmt.Sprintf("%s (%d)", name, r.Label)
	}
	return name
}

func strongest(row *batch.Row) []picture.Ranked {
	return picture.Strongest(row.Pack.Atlas, row.Detail.Contribution, display.MostRegions)
}

func describeStages(row *batch.Row) (stages []display.Stage) {
	// A scan that was measured whole has its figure in the banner, and needs the room for its fit.
	if row.Energy == nil || row.Energy.Whole.Total.Measured() {
		return nil
	}
	words := func(e sensors.Estimate) string { return wording.BriefEnergyEstimate(e.Value, e.Uncertainty) }
	for _, stage := range row.Stages() {
		if stage.Total.Measured() {
			stages = append(stages, display.Stage{Name: stage.Name, Total: words(stage.Total), AboveIdle: words(stage.AboveIdle)})
		}
	}
	return stages
}

func scanEnergy(row *batch.Row) display.Energy {
	whole := row.Stages()[0].Total
	return display.Energy{Joules: whole.Value, Uncertainty: whole.Uncertainty}
}

// A scanPictures draws the pictures of one pack's scans for one size of screen.
type scanPictures struct {
	pack    *modelpack.Pack
	size    image.Point
	heatMap *picture.HeatMap
	brain   *picture.Brain // nil if the atlas has no volume
}

// addTo returns a frame's state with its scan's pictures, if it has any.
func (i *scanPictures) addTo(s frame, size image.Point) display.State {
	if s.row == nil || s.row.Detail == nil {
		return s.State
	}
	if i.pack != s.row.Pack || i.size != size {
		side, width := display.PictureSizes(size)
		palette := picture.Dark
		palette.Negative, palette.Positive = display.CorrelationColours()
		i.pack, i.size = s.row.Pack, size
		i.heatMap = picture.NewHeatMap(i.pack.Atlas, i.pack.Profile.Correlations.Mean, side, palette)
		i.brain = picture.NewBrain(i.pack.Atlas, width, picture.Dark)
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
