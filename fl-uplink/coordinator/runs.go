package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// RunOptions say how a plan is carried out.
type RunOptions struct {
	// Quorum is the fewest sites in any sum. The default and the least is 3.
	Quorum int
	// Everyone is [Sums.Everyone]. A run under differential privacy has it unless it is given a quorum.
	Everyone bool `json:",omitempty"`
	// Push rolls the finished pack out to the sites.
	Push bool
	// Force pushes it even if it is not shown to beat chance, or is clearly worse than the plan's current pack.
	Force bool `json:",omitempty"`
	// Validates is the id of the plan's pack to validate, if it has one.
	Validates string `json:",omitempty"`
}

// A run's file is replaced whole after each step, so its progress and its model always agree.
type storedRun struct {
	Format int
	Run    Run
	// Learning is the learn.Run. Once that has finished, Pack and Release take its place.
	Learning []byte
	Pack     []byte
	Release  uplink.Release
}

type run struct {
	Run
	stop context.CancelCauseFunc // while it is being worked on
}

var (
	runEncoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339}.EncMode()
	errCancelled   = errors.New("the run was cancelled")
)

// ErrNoRun reports an id that no run has.
var ErrNoRun = errors.New("there is no such run")

func (c *Coordinator) runPath(id string) string { return c.path("runs", id+".run") }

func (c *Coordinator) saveRun(stored *storedRun) error {
	data, err := runEncoding.Marshal(stored)
	if err != nil {
		return err
	}
	return durable.WriteFile(c.runPath(stored.Run.ID), data)
}

func (c *Coordinator) loadRun(id string) (*storedRun, error) {
	data, err := os.ReadFile(c.runPath(id))
	if err != nil {
		return nil, err
	}
	stored := new(storedRun)
	if err := cmp.Or(cbor.Unmarshal(data, stored), checkFormat(stored.Format)); err != nil {
		return nil, fmt.Errorf("%s: %w", c.runPath(id), err)
	}
	return stored, nil
}

// loadRuns shows a run that it cannot read as failed, so that it does not stop the others.
func (c *Coordinator) loadRuns() error {
	entries, err := os.ReadDir(c.path("runs"))
	for _, entry := range entries {
		id, isRun := strings.CutSuffix(entry.Name(), ".run")
		if !isRun || number(id) == 0 {
			continue
		}
		stored, err := c.loadRun(id)
		if err != nil {
			stored = &storedRun{Run: Run{ID: id, State: Failed, Problem: err.Error()}}
		}
		c.runs = append(c.runs, &run{Run: stored.Run})
	}
	slices.SortFunc(c.runs, func(a, b *run) int { return cmp.Compare(number(a.ID), number(b.ID)) })
	return err
}

func number(id string) int {
	n, _ := strconv.Atoi(id)
	return n
}

// activeRun returns the run that has not ended, if there is one.
func (c *Coordinator) activeRun() *run {
	if i := slices.IndexFunc(c.runs, func(r *run) bool { return !r.State.Ended() }); i >= 0 {
		return c.runs[i]
	}
	return nil
}

func (c *Coordinator) runByID(id string) (*run, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if i := slices.IndexFunc(c.runs, func(r *run) bool { return r.ID == id }); i >= 0 {
		return c.runs[i], nil
	}
	return nil, fmt.Errorf("%w: %.40q", ErrNoRun, id)
}

// Start stores a new run, which Serve carries out. There is one at a time.
func (c *Coordinator) Start(plan learn.Plan, o RunOptions) (id string, err error) {
	o.Everyone = o.Everyone || o.Quorum == 0 && plan.Privacy != nil
	if o.Quorum = cmp.Or(o.Quorum, secagg.MinSites); o.Quorum < secagg.MinSites || o.Quorum > secagg.MaxSites {
		return "", fmt.Errorf("the quorum is from %d to %d sites", secagg.MinSites, secagg.MaxSites)
	}
	if c.options.Sign == nil {
		return "", errors.New("this coordinator has no key to sign a pack with")
	}
	plan.CheckSites = true
	learning, err := learn.NewRun(plan)
	if err != nil {
		return "", err
	}
	plan = learning.Plan
	stored := &storedRun{Format: stateFormat, Run: Run{
		ID: "1", Name: plan.Name, Model: plan.Model, Atlas: plan.Atlas.Name, Target: plan.Target, RunOptions: o, State: Running, Started: time.Now().UTC(),
	}}
	if stored.Run.Preparation = plan.Preparation; plan.Validate != nil {
		stored.Run.Model, stored.Run.Push = plan.Validate.Model, false
	}
	if plan.Privacy != nil {
		stored.Run.Privacy = fmt.Sprint(plan.Privacy)
	}
	if err := stored.update(learning); err != nil {
		return "", err
	}
	c.edit(func() { err = c.add(stored) })
	if err != nil {
		return "", err
	}
	return stored.Run.ID, nil
}

func (c *Coordinator) add(stored *storedRun) error {
	if active := c.activeRun(); active != nil {
		return fmt.Errorf("run %s has not ended: wait for it, or cancel it", active.ID)
	}
	r := &stored.Run
	if len(c.runs) > 0 {
		r.ID = strconv.Itoa(number(c.runs[len(c.runs)-1].ID) + 1)
	}
	if err := c.saveRun(stored); err != nil {
		return err
	}
	c.runs = append(c.runs, &run{Run: *r})
	c.log("run %s started: %s on %s, quorum %d, differential privacy %s", r.ID, r.Model, uplink.Line(r.Atlas), r.Quorum, cmp.Or(r.Privacy, "off"))
	return nil
}

func (stored *storedRun) update(learning *learn.Run) (err error) {
	r := &stored.Run
	r.Total, r.Next = learning.Progress()
	r.Curve, r.Record, r.Counts = learning.Curve, learning.Record, learning.Counts
	r.Simulated = learning.Simulated()
	if learning.Done() {
		r.Comparison = learning.Compare()
	}
	stored.Learning, err = learning.Encode()
	return err
}

// Cancel ends a run, and returns once it has stopped.
func (c *Coordinator) Cancel(id string) error {
	r, err := c.runByID(id)
	if err != nil {
		return err
	}
	asked := false
	c.until(context.Background(), func() bool {
		switch {
		case r.stop != nil:
			r.stop(errCancelled)
			asked = true
			return false
		case !r.State.Ended():
			err = c.end(r, Cancelled, "")
		case !asked || r.State != Cancelled:
			err = fmt.Errorf("run %s has already ended", id)
		}
		return true
	})
	return err
}

// end stops a run short, and leaves its last good model in its file. The caller holds the lock.
func (c *Coordinator) end(r *run, state RunState, cause string) error {
	r.State, r.Problem, r.Ended = state, cause, time.Now().UTC()
	c.log("%s", strings.TrimSuffix(fmt.Sprintf("run %s %s: %s", r.ID, state, cause), ": "))
	c.wake()
	stored, err := c.loadRun(r.ID)
	if err != nil {
		return err
	}
	stored.Run = r.Run
	return c.saveRun(stored)
}

// Pack returns a finished run's signed pack.
func (c *Coordinator) Pack(id string) ([]byte, error) {
	if _, err := c.runByID(id); err != nil {
		return nil, err
	}
	stored, err := c.loadRun(id)
	if err != nil {
		return nil, err
	}
	if stored.Pack == nil {
		return nil, fmt.Errorf("run %s has no pack, since it has not finished", id)
	}
	return stored.Pack, nil
}
