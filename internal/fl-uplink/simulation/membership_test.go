package simulation_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/internal/fl-uplink/simulation"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inRowSpace returns the share of each vector that lies in the row space of a
// first layer's update. A subject who was trained on lies in it almost whole.
func inRowSpace(update []float64, vectors [][]float64) (shares []float64) {
	const units = 128
	edges := len(vectors[0])
	var svd mat.SVD
	var basis mat.Dense
	svd.Factorize(mat.NewDense(units, edges, update[:units*edges]), mat.SVDThinV)
	svd.VTo(&basis)
	for _, vector := range vectors {
		var along mat.VecDense
		along.MulVec(basis.T(), mat.NewVecDense(edges, vector))
		shares = append(shares, mat.Dot(&along, &along)/floats.Dot(vector, vector))
	}
	return shares
}

// firstUpdate plays the coordinator up to the first training task, in the clear.
type firstUpdate struct {
	site *learn.Site
	task *learn.Task
}

func (f *firstUpdate) Sum(ctx context.Context, t *learn.Task) ([]float64, []string, error) {
	if t.Question == learn.AskUpdate {
		f.task = t
		return nil, nil, errors.ErrUnsupported
	}
	answer, err := f.site.Answer(ctx, t, 1)
	return answer, nil, err
}

func TestMembershipShowsInAPlainUpdateAndInNothingThatTheCoordinatorReceives(t *testing.T) {
	all := must(simulate.New(simulate.Config{Subjects: 160, Sites: 4, Regions: 60, Seed: 1}).Cohort(connectome.Tangent))
	plan := learn.Plan{Model: "qcnn", Rounds: 1, Atlas: all.Atlas}
	spied := all.Members[0].Site
	members := slices.DeleteFunc(slices.Clone(all.Members), func(m cohort.Member) bool { return m.Site != spied })
	others := slices.DeleteFunc(slices.Clone(all.Members), func(m cohort.Member) bool { return m.Site == spied })

	first, run := &firstUpdate{site: learn.NewSite(all, learn.Policy{})}, must(learn.NewRun(plan))
	for first.task == nil {
		_ = run.Step(t.Context(), first)
	}
	centred := func(members []cohort.Member) (vectors [][]float64) {
		for _, example := range trainer.Examples(must(trainer.Embed(t.Context(), first.task.Recipe, members)), members) {
			vectors = append(vectors, widen(example, first.task.Input.Centre))
		}
		return vectors
	}
	inside, outside := centred(members), centred(others)
	// found counts the site's subjects who stand out from everyone else.
	found := func(answer []float64) (count int) {
		update := answer[len(answer)-len(first.task.State.Parameters)-len(first.task.State.Ranges):]
		shares := inRowSpace(update, slices.Concat(inside, outside))
		for _, share := range shares[:len(inside)] {
			if share > 1.5*slices.Max(shares[len(inside):]) {
				count++
			}
		}
		return count
	}

	plain := must(learn.NewSite(all.With(members), learn.Policy{}).Answer(t.Context(), first.task, 3))
	if count := found(plain); count < len(inside)/2 {
		t.Fatalf("the plain update gives away only %d of %d subjects, so the check proves nothing", count, len(inside))
	}

	var lock sync.Mutex
	var received [][]byte
	must(simulation.Train(t.Context(), all, simulation.Options{Plan: plan, Divide: simulation.BySite, Received: func(_, _ string, body []byte) {
		lock.Lock()
		defer lock.Unlock()
		received = append(received, bytes.Clone(body))
	}}))
	size, vectors := secagg.MaskedSize(len(plain)), 0
	for _, body := range received {
		if len(body) < len(plain) {
			continue // too short to hold an update, even at a byte a weight
		}
		if len(body) != size {
			t.Fatalf("a message of %d bytes is neither small nor a masked vector", len(body))
		}
		masked := make([]float64, len(plain))
		for i := range masked {
			masked[i] = float64(int64(binary.LittleEndian.Uint64(body[8*i:]))) * secagg.Resolution
		}
		if vectors++; found(masked) > 0 {
			t.Error("a masked vector gives subjects away")
		}
	}
	if vectors != 4 {
		t.Errorf("checked %d vectors, not one from each site", vectors)
	}
}

func widen(example nn.Example, centre []float32) (vector []float64) {
	for i, value := range example.Features {
		vector = append(vector, float64(value-centre[i]))
	}
	return vector
}
