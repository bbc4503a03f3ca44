package firmware

import (
	"context"
	"fmt"
	"log"
	"time"
)

const (
	healthySeconds = 10 // with a heartbeat, before an update is kept
	idleSeconds    = 3  // in a row, before a restart
)

// CheckTrial says why firmware on trial is unfit to serve a stick. The caller then
// restarts the device, which falls back. crashed tells that the appliance has
// been started before since the boot.
func (u *Updater) CheckTrial(crashed bool) error {
	if !u.Status().OnTrial {
		return nil
	}
	switch working := u.workingPacks(); {
	case crashed:
		return fmt.Errorf("firmware %v stopped during its trial", u.live.Release)
	case len(u.owner) == 0:
		return fmt.Errorf("firmware %v cannot read the card's settings", u.live.Release)
	case working < u.live.Packs:
		return fmt.Errorf("firmware %v can use %d of the %d packs", u.live.Release, working, u.live.Packs)
	}
	return nil
}

// Hooks join an updater to the appliance. Each function is called once a second at most.
type Hooks struct {
	// Alive reports whether the appliance has sent a heartbeat since the last call.
	Alive func() bool
	// Idle reports whether a restart now would interrupt nobody.
	Idle func() bool
	Log  *log.Logger
}

// Run keeps firmware that passes its trial, and then waits for an update. It
// returns true when the device is idle and should restart, and false when ctx ends.
func (u *Updater) Run(ctx context.Context, h Hooks) (restart bool) {
	var healthy, idle int
	var fallBack bool
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return false
		case <-tick:
		}
		if u.Status().OnTrial && !fallBack && h.Alive() {
			if healthy++; healthy == healthySeconds {
				fallBack = !u.commit(h.Log)
			}
		}
		if idle++; !h.Idle() {
			idle = 0
		}
		if idle >= idleSeconds && (fallBack || u.readyToTry()) {
			return true
		}
	}
}

func (u *Updater) commit(logger *log.Logger) (ok bool) {
	if err := setBootSlot(u.card.Disk, u.card.Live); err != nil {
		logger.Printf("firmware cannot be kept: %v", err)
		return false
	}
	u.mu.Lock()
	u.onTrial = false
	u.mu.Unlock()
	logger.Printf("firmware kept: %v", u.live.Release)
	return true
}

// readyToTry does not wait for an installation, since the device may be in use by its end.
func (u *Updater) readyToTry() bool {
	if !u.writing.TryLock() {
		return false
	}
	defer u.writing.Unlock()
	return u.Status().Pending != Release{}
}
