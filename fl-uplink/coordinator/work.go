package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/boldbox/boldbox/fl-uplink/learn"
)

// work carries out the runs as they come, until ctx ends.
func (c *Coordinator) work(ctx context.Context) {
	for ctx.Err() == nil {
		var r *run
		running, stop := context.WithCancelCause(ctx)
		if c.until(ctx, func() bool {
			if r = c.activeRun(); r != nil {
				r.stop = stop
			}
			return r != nil
		}) {
			err := c.execute(running, r)
			c.edit(func() {
				switch r.stop = nil; {
				case err == nil:
				case errors.Is(context.Cause(running), errCancelled):
					c.setProblem("run "+r.ID, c.end(r, Cancelled, ""))
				case ctx.Err() == nil:
					c.setProblem("run "+r.ID, c.end(r, Failed, err.Error()))
				}
			})
		}
		stop(nil)
	}
}

func (c *Coordinator) execute(ctx context.Context, r *run) error {
	stored, err := c.loadRun(r.ID)
	if err == nil && stored.Pack == nil {
		err = c.train(ctx, r, stored)
	}
	if err != nil {
		return err
	}
	if run := &stored.Run; run.Push && run.heldBack() != "" {
		run.Problem = "its pack was not pushed, as " + run.heldBack()
	} else if run.Push {
		if _, err := c.Push(stored.Release, stored.Pack); err != nil {
			stored.Run.Problem = "its pack was not pushed: " + err.Error()
		}
	}
	stored.Run.State, stored.Run.Ended = Finished, time.Now().UTC()
	if stored.Pack == nil {
		return c.commit(ctx, r, stored, "finished its validation")
	}
	return c.commit(ctx, r, stored, "finished, with "+title(stored.Release))
}

// train takes a run from its last finished step to a signed pack.
func (c *Coordinator) train(ctx context.Context, r *run, stored *storedRun) error {
	learning, err := learn.DecodeRun(stored.Learning)
	if err != nil {
		return err
	}
	if steps := stored.Run.Steps; len(steps) > 0 && !learning.Done() {
		c.awaitReconnect(ctx, r, steps[len(steps)-1].Sites)
	}
	sums := c.Sums(stored.Run.Quorum)
	sums.Everyone = stored.Run.Everyone
	for !learning.Done() {
		stored.Learning = nil
		var unsound []DropOut
		retries, err := c.retry(ctx, r, func() error {
			_, sums.Step = learning.Progress()
			sums.excluded = stored.Run.Excluded
			err := learning.Step(ctx, sums)
			if unsound = stored.Run.newlyUnsound(sums.Last); unsound != nil {
				return nil // whatever became of the sum
			}
			return err
		})
		if unsound != nil {
			if learning, err = stored.startAgain(learning.Plan, unsound); err == nil {
				err = c.commit(ctx, r, stored, "starts again, as it had used a site that failed a check"+causes(unsound))
			}
			if err == nil {
				continue
			}
		}
		if err != nil {
			return err
		}
		step := sums.Last
		step.Retries = retries
		stored.Run.Steps = append(stored.Run.Steps, step)
		if err := stored.update(learning); err != nil {
			return err
		}
		if err := c.commit(ctx, r, stored, fmt.Sprintf("%s summed over %s%s", step.Name, strings.Join(step.Sites, ", "), causes(step.Dropped))); err != nil {
			return err
		}
	}
	if learning.Plan.Validate != nil {
		return nil
	}
	pack, err := learning.Pack()
	if err != nil {
		return err
	}
	if stored.Pack, err = c.options.Sign(pack); err != nil {
		return fmt.Errorf("the pack cannot be signed: %w", err)
	}
	stored.Learning, stored.Release = nil, Describe(pack)
	stored.Run.Name, stored.Run.PackID = pack.Name, pack.ID()
	return c.commit(ctx, r, stored, "signed its pack")
}

// awaitReconnect gives the sites of a resumed run time to reconnect, or the first three would go on alone.
func (c *Coordinator) awaitReconnect(ctx context.Context, r *run, names []string) {
	c.edit(func() {
		c.waiting = "waiting for the sites to reconnect"
		c.log("run %s resumed at %s", r.ID, r.Next)
	})
	c.within(ctx, c.options.Grace, func() bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			s := c.sites[name]
			return s != nil && !s.online && !s.Revoked
		})
	})
	c.edit(func() { c.waiting = "" })
}

// commit shows a change only once it is on disk. A full disk holds the run up, and does not end it.
func (c *Coordinator) commit(ctx context.Context, r *run, stored *storedRun, event string) error {
	_, err := c.retry(ctx, r, func() error {
		if err := c.saveRun(stored); err != nil {
			return retryable{fmt.Errorf("the run cannot be saved: %w", err)}
		}
		return nil
	})
	if err == nil {
		c.edit(func() {
			r.Run = stored.Run
			c.log("run %s: %s", r.ID, event)
		})
	}
	return err
}

// retry tries again after each retryable error, and shows the cause meanwhile.
func (c *Coordinator) retry(ctx context.Context, r *run, try func() error) (retries int, err error) {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = c.options.Retry, 60*c.options.Retry
	for ; ; retries++ {
		err := try()
		if !errors.As(err, new(retryable)) || ctx.Err() != nil {
			return retries, err
		}
		c.edit(func() {
			if r.Problem != err.Error() {
				r.Problem = err.Error()
				c.log("run %s will try again: %s", r.ID, r.Problem)
			}
		})
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return retries, ctx.Err()
		}
	}
}
