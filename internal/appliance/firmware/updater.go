package firmware

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync"
)

// An Updater installs firmware on the running device. It is safe for concurrent use.
type Updater struct {
	card         Card
	owner        ed25519.PublicKey
	workingPacks func() int
	live         label

	writing sync.Mutex // held through an installation
	mu      sync.Mutex // never held during I/O
	spare   label
	onTrial bool
}

// Open returns the updater of a card. workingPacks counts the packs that this
// software can score with: an update that leaves fewer is not healthy.
func Open(card Card, owner ed25519.PublicKey, workingPacks func() int) (*Updater, error) {
	boots, _, errBoot := bootSlot(card.Disk)
	live, errLive := readLabel(card.Disk, card.Live)
	spare, errSpare := readLabel(card.Disk, card.Live.Other())
	if err := errors.Join(errBoot, errLive, errSpare); err != nil {
		return nil, err
	}
	if live.Stage == empty {
		return nil, errors.New("the card does not say which firmware it runs")
	}
	return &Updater{card: card, owner: owner, workingPacks: workingPacks, live: live, spare: spare, onTrial: boots != card.Live}, nil
}

// Current names the firmware that is running.
func (u *Updater) Current() (version string, serial uint64) { return u.live.Version, u.live.Serial }

// Status is how far an update has come. A zero Release is none.
type Status struct {
	OnTrial bool    // the running firmware has yet to prove healthy
	Pending Release // installed, and waiting for the restart
	Failed  Release // the device fell back from it, and has taken no newer one since
}

// Status never waits for an installation.
func (u *Updater) Status() Status {
	u.mu.Lock()
	defer u.mu.Unlock()
	s := Status{OnTrial: u.onTrial, Failed: u.spare.Failed}
	switch u.spare.Stage {
	case staged:
		s.Pending = u.spare.Release
	case tried:
		s.Failed = u.spare.Release
	case empty:
	}
	if s.Failed.Serial <= u.live.Serial {
		s.Failed = Release{} // it is the firmware that this one replaced
	}
	return s
}

// Install writes firmware to the spare root, for [Updater.Run] to restart into, and
// returns its release. Firmware that is running or pending already is no error.
func (u *Updater) Install(ctx context.Context, data []byte) (Release, error) {
	r, root, err := unseal(data, u.owner)
	if err != nil {
		return Release{}, err
	}
	u.writing.Lock()
	defer u.writing.Unlock()
	status := u.Status()
	if r == u.live.Release || r == status.Pending {
		return r, nil
	}
	if err := u.validate(r, status); err != nil {
		return r, fmt.Errorf("the firmware is %w", err)
	}
	// No boot may try a root that is partly written.
	err = u.relabel(label{Failed: status.Failed})
	if err == nil {
		err = u.card.writeSpare(ctx, root)
	}
	if err == nil {
		err = u.relabel(label{Release: r, Stage: staged, Packs: u.workingPacks(), Failed: status.Failed})
	}
	if err != nil {
		return r, fmt.Errorf("the firmware %w: %w", ErrNotKept, err)
	}
	return r, nil
}

func (u *Updater) validate(r Release, s Status) error {
	switch {
	case s.OnTrial: // the other root is the only one known to work
		return ErrOnTrial
	case r.Serial <= u.live.Serial:
		return fmt.Errorf("%w, %v", ErrOlder, u.live.Release)
	case r.Serial <= s.Pending.Serial:
		return fmt.Errorf("%w, %v", ErrOlder, s.Pending)
	case r.Serial <= s.Failed.Serial:
		return fmt.Errorf("%w, %v", ErrFailed, s.Failed)
	case r.Kernel != u.live.Kernel:
		return fmt.Errorf("%w: it was built for another kernel, so the device needs a new card", ErrPlatform)
	case r.Settings != u.live.Settings:
		return fmt.Errorf("%w: it reads another format of settings, so the device needs a new card", ErrPlatform)
	}
	return nil
}

func (u *Updater) relabel(l label) error {
	err := l.write(u.card.Disk, u.card.Live.Other())
	if err != nil {
		l = label{Failed: l.Failed}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.spare = l
	return err
}
