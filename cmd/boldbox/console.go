package main

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/fl-uplink/dashboard"
)

func (h *home) console() dashboard.Client { return dashboard.Client{Dir: h.dir} }

// federation returns how things stand or, if serve is not running, how they stood.
func (h *home) federation(ctx context.Context) (now coordinator.Snapshot, live bool, err error) {
	now, err = whenFree(ctx, func() (coordinator.Snapshot, error) {
		now, err := h.console().Snapshot(ctx)
		if live = err == nil; !errors.Is(err, dashboard.ErrNotRunning) {
			return now, err
		}
		idle, err := coordinator.Open(h.stateDir(), coordinator.Options{})
		if err != nil {
			return now, err
		}
		defer idle.Close()
		return idle.Snapshot(), nil
	})
	return now, live, err
}

// whenFree outwaits another command's brief hold on the state folder.
func whenFree[T any](ctx context.Context, try func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		result, err := try()
		if err != nil && !errors.Is(err, coordinator.ErrBusy) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(2*time.Second))
}

// watch looks at the running coordinator until look is done, and sits out its restarts.
func watch(ctx context.Context, look func() (done bool, err error)) error {
	for away := false; ; {
		done, err := look()
		switch gone := errors.Is(err, dashboard.ErrNotRunning); {
		case !gone && (done || err != nil):
			return err
		case gone && !away:
			notify("waiting for `boldbox serve`, which is not running")
			away = true
		case !gone && away:
			notify("`boldbox serve` is running")
			away = false
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(300 * time.Millisecond):
		}
	}
}
