package dashboard

import (
	"encoding/gob"
	"fmt"
	"net/http"
	"slices"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
)

// An endpoint answers a [Client] in gob, since JSON cannot carry a figure that is undefined.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, uplink.MaxTask)
	answer, err := e(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_ = gob.NewEncoder(w).Encode(answer) // the client notices an answer that is cut short
}

// A runRequest starts a run.
type runRequest struct {
	Run     []byte // a learn.Run, of which only the plan counts
	Options coordinator.RunOptions
}

func start(f Federation, r *http.Request) (any, error) {
	var o runRequest
	if err := gob.NewDecoder(r.Body).Decode(&o); err != nil {
		return nil, fmt.Errorf("the request cannot be read: %w", err)
	}
	run, err := learn.DecodeRun(o.Run)
	if err != nil {
		return nil, err
	}
	return f.Start(run.Plan, o.Options)
}

func findRun(runs []coordinator.Run, id string) (coordinator.Run, error) {
	if i := slices.IndexFunc(runs, func(r coordinator.Run) bool { return r.ID == id }); i >= 0 {
		return runs[i], nil
	}
	return coordinator.Run{}, fmt.Errorf("%w: %.40q", coordinator.ErrNoRun, id)
}
