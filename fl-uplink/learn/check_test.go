package learn_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/modelpack"
)

func TestSwappedLabelsAreDeclinedUnlessThatCouldTurnOnOnePatient(t *testing.T) {
	c := pooled()
	pack := trainPooled(t, c.With(c.Members[60:]))
	swapped := slices.Clone(c.Members[:60])
	for i := range swapped {
		swapped[i].Case = !swapped[i].Case
	}
	run := must(learn.Resume(pack, learn.Plan{}))
	for _, noise := range []float64{0, 1} {
		var told []learn.Finding
		site := learn.NewSite(c.With(swapped), learn.Policy{
			Packs: func() []*modelpack.Pack { return []*modelpack.Pack{pack} },
			Tell:  func(found learn.Finding) { told = append(told, found) },
		})
		_, err := site.Answer(t.Context(), &learn.Task{
			Version: 1, Question: learn.AskMargins, Atlas: c.Atlas.Name, Regions: len(c.Atlas.Regions), Recipe: pack.Recipe, Model: pack.Model,
			Input: run.Input, State: run.State, HoldOut: true, Histogram: learn.Histogram{Bins: 6, Scale: 1}, Noise: noise,
		}, 3)
		if len(told) != 1 || !told[0].Fault || !strings.Contains(told[0].Text, "AUC 0.") {
			t.Errorf("with noise %v, the staff are told %v", noise, told)
		}
		if noise != 0 && err != nil || noise == 0 && (err == nil || !learn.FailedCheck(err.Error()) || strings.ContainsAny(err.Error(), "0123456789")) {
			t.Errorf("with noise %v, the server is told %v", noise, err)
		}
	}
}
