package packstore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/modelpack"
)

// incoming is a file's name until it is whole.
const incoming = "incoming.partial"

// load makes each slot's newest valid file current, and reports newer ones that are damaged.
func (s *Store) load() error {
	names, failures := s.disk.List()
	found := map[string]bool{}
	for _, name := range slices.Backward(names) {
		if !IsFileName(name) || found[slotOf(name)] {
			continue
		}
		var r release
		data, err := s.disk.Read(name)
		if err == nil {
			r, err = decode(data, s.trusted)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("an installed pack is passed over: %w", err))
			continue
		}
		found[slotOf(name)] = true
		s.makeCurrent(r)
	}
	return failures
}

// save stores a release beside the one that it follows. The renaming is the installation.
func (s *Store) save(r release, data []byte, previous release) error {
	name := r.fileName()
	err := s.disk.Write(incoming, data)
	if err == nil {
		err = s.disk.Rename(incoming, name)
	}
	if err == nil {
		err = s.disk.Sync()
	}
	if err != nil {
		_, _ = s.disk.Remove(incoming), s.disk.Remove(name) // at most one is there
		return err
	}
	// What cannot be removed now does no harm, and goes with the next installation.
	names, _ := s.disk.List()
	for _, other := range names {
		if slotOf(other) == r.slot() && other != name && (previous.pack == nil || other != previous.fileName()) {
			_ = s.disk.Remove(other)
		}
	}
	return nil
}

// File returns the signed file of a current pack that was installed on the disk.
func (s *Store) File(pack *modelpack.Pack) ([]byte, error) {
	r, _ := split(s.releases(), release{pack: pack}.slot())
	if r.pack != pack || s.disk == nil {
		return nil, fmt.Errorf("the pack %s is not stored", pack.ID())
	}
	data, err := s.disk.Read(r.fileName())
	if err != nil || !r.rollBack {
		return data, err
	}
	order, _, err := rollBackFormat.Open(data, s.trusted...)
	return order[min(serialSize, len(order)):], err
}
