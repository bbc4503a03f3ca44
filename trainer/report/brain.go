package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// A panel is one picture of a figure. It may have a colour scale that runs to ±Limit.
type panel struct {
	Name, Limit  string
	Image, Scale template.URL
}

func dataURL(img image.Image) template.URL {
	var file bytes.Buffer
	_ = png.Encode(&file, img) // fails only for an empty image
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))
}

// meanConnectome is nil if no member has correlations.
func meanConnectome(members []cohort.Member, regions int) []float32 {
	sum, one, n := make([]float32, connectome.Edges(regions)), make([]float32, connectome.Edges(regions)), 0
	for _, m := range members {
		if m.Connectivity != nil {
			m.Connectivity.Correlations(one)
			kernel.Axpy(sum, 1, one)
			n++
		}
	}
	if n == 0 {
		return nil
	}
	kernel.Scale(sum, 1/float32(n))
	return sum
}

func (r Report) connectomesFigure() *figure {
	atlas := r.Cohort.Atlas
	regions := len(atlas.Regions)
	caseGroup, controlGroup := r.groups()
	cases, controls := meanConnectome(caseGroup, regions), meanConnectome(controlGroup, regions)
	if cases == nil || controls == nil {
		return nil
	}
	both, difference := slices.Clone(cases), slices.Clone(cases)
	kernel.Axpy(both, 1, controls)
	kernel.Axpy(difference, -1, controls)
	heatMap := picture.NewHeatMap(atlas, both, min(regions*max(1, 800/regions), 1200), palette)
	scale := image.NewRGBA(image.Rect(0, 0, 101, 1))
	for x := range 101 {
		scale.SetRGBA(x, 0, palette.Shade(float64(x-50)/50))
	}
	show := func(name string, edges []float32, limit float32) panel {
		return panel{name, fmt.Sprintf("%.2g", limit), dataURL(heatMap.Draw(edges, limit)), dataURL(scale)}
	}
	limit := max(colourLimit(cases), colourLimit(controls))
	return &figure{
		Title: "Group connectomes",
		Note: "Mean Pearson correlation between each pair of regions. Regions have the same order in all three, by average-linkage clustering, " +
			"so that networks show as blocks. The difference has its own scale, and is not adjusted for site or motion.",
		Panels: []panel{show(r.casesTitle(), cases, limit), show(r.controlsTitle(), controls, limit), show(r.casesTitle()+" − "+r.controls(), difference, colourLimit(difference))},
	}
}

// colourLimit keeps a few extreme values from washing out a colour scale.
func colourLimit(values []float32) float32 {
	sizes := make([]float32, len(values))
	for i, v := range values {
		sizes[i] = max(v, -v)
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*995/1000]
}

// saliency is nil for a model that has none, and has no figure without a volume.
func (r Report) saliency() (*figure, *table) {
	strongest := picture.Strongest(r.Cohort.Atlas, r.Evaluation.Saliency, 10)
	if len(strongest) == 0 {
		return nil, nil
	}
	t := regionsTable(r.Cohort.Atlas, strongest, r.Evaluation.Saliency)
	t.Note = wording.Join(" ", r.Evaluation.Procedure.Saliency, "It is given as a multiple of the mean region’s.",
		"It shows what the model relies on, and not what causes "+r.cases()+".")
	brain := picture.NewBrain(r.Cohort.Atlas, 1900, palette)
	if brain == nil {
		return nil, t
	}
	return &figure{
		Title: "The most salient regions", Panels: []panel{{Image: dataURL(brain.Draw(strongest))}},
		Note: "Seen through the brain from the side, from behind and from above, and numbered as in the table below. P is posterior, A anterior, L left and R right.",
	}, t
}

// whyNoRegions is empty if there is a table of them.
func (r Report) whyNoRegions(regions *table) string {
	switch {
	case regions != nil:
		return ""
	case r.Evaluation.Saliency != nil:
		return "The model’s output did not depend on any region, so none can be ranked."
	}
	return cmp.Or(r.Evaluation.Procedure.Saliency, "The regions are not ranked, since this evaluation kept only the models’ predictions.")
}

// StrongestRegions names the first few regions that the model relies on, or says why it has none.
func (r Report) StrongestRegions(most int) string {
	var names []string
	for _, region := range picture.Strongest(r.Cohort.Atlas, r.Evaluation.Saliency, most) {
		name := wording.Printable(region.Name)
		if name != fmt.Sprint("Region ", region.Label) {
			name += fmt.Sprintf(" (%d)", region.Label) // several regions may share a name
		}
		names = append(names, name)
	}
	return cmp.Or(strings.Join(names, ", "), r.whyNoRegions(nil))
}

func regionsTable(atlas *connectome.Atlas, strongest []picture.Ranked, saliency []float32) *table {
	t := &table{Title: "Strongest regions", Head: []string{"Region", "Label"}}
	if atlas.Volume != nil {
		t.Head = append(t.Head, "MNI x", "MNI y", "MNI z")
	}
	t.Head = append(t.Head, "Saliency")
	var mean float64
	for _, v := range saliency {
		mean += float64(v) / float64(len(saliency))
	}
	for i, region := range strongest {
		cells := []cell{count(region.Label)}
		if atlas.Volume != nil {
			for _, millimetres := range region.Millimetres() {
				cells = append(cells, count(millimetres))
			}
		}
		t.add(fmt.Sprintf("%2d. %s", i+1, region.Name), append(cells, decimals(2).plain(float64(saliency[region.Index])/mean))...)
	}
	return t
}

// WriteRegions writes one scan's strongest regions as a table for a terminal.
func WriteRegions(w io.Writer, atlas *connectome.Atlas, strongest []picture.Ranked, e network.Explanation) error {
	t := regionsTable(atlas, strongest, e.Saliency)
	t.Head = append(t.Head, "Contribution")
	for i, region := range strongest {
		t.Rows[i].Cells = append(t.Rows[i].Cells, cell{Value: fmt.Sprintf("%+.3f", e.Contribution[region.Index])})
	}
	_, err := io.WriteString(w, t.text())
	return err
}
