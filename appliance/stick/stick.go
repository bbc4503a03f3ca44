// Package stick notices USB storage and opens the file systems on it.
//
// Call Watch with NewUSB on the device, or with a Folder on a workstation, and
// Mount each stick that arrives. Watch never touches a stick's contents, so it
// reports a removal even while Mount, or a read, is blocked.
package stick

import (
	"context"
	"maps"
	"slices"
	"time"
)

// A Stick is one storage device.
type Stick interface {
	// Mount opens every file system that it can. The error tells of the
	// others, so both results may be set. It can block for minutes.
	Mount() ([]*Volume, error)
}

// A Source lists the sticks that are plugged in. An id names one insertion: it
// changes when a stick is swapped or put back.
type Source interface {
	List() map[string]Stick
}

// An Event tells that a stick has arrived or, if Stick is nil, has gone.
type Event struct {
	ID    string
	Stick Stick
}

const pollInterval = 200 * time.Millisecond

// Watch reports the sticks already present, then every change, until ctx ends.
func Watch(ctx context.Context, source Source) <-chan Event {
	events := make(chan Event)
	go func() {
		var before map[string]Stick
		for poll := time.Tick(pollInterval); ; {
			now := source.List()
			for _, event := range changes(before, now) {
				select {
				case events <- event:
				case <-ctx.Done():
					return
				}
			}
			before = now
			select {
			case <-poll:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
}

func changes(before, now map[string]Stick) []Event {
	var events []Event
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if now[id] == nil {
			events = append(events, Event{ID: id})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(now)) {
		if before[id] == nil {
			events = append(events, Event{ID: id, Stick: now[id]})
		}
	}
	return events
}
