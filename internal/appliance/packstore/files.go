package packstore

import (
	"errors"
	"fmt"
	"slices"
)

// incoming is a file's name until it is whole.
const incoming = "incoming.partial"

// load makes each atlas's newest valid file current, and reports newer ones that are damaged.
func (s *Store) load() error {
	names, failures := s.disk.List()
	found := map[string]bool{}
	for _, name := range slices.Backward(names) {
		if !IsFileName(name) || found[atlasOf(name)] {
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
		found[atlasOf(name)] = true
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
		if atlasOf(other) == r.atlas() && other != name && (previous.pack == nil || other != previous.fileName()) {
			_ = s.disk.Remove(other)
		}
	}
	return nil
}
