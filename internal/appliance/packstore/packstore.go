// Package packstore keeps a device's current pack for each target and atlas, and decides
// which packs may replace them. Call [Open], then [Store.Install] with the bytes
// of a pack or of a [RollBack], from any goroutine.
//
// The store has no index that could be damaged: it is a folder of signed files,
// and a slot's valid file with the greatest serial is the current one.
package packstore

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack"
)

// MaxSize limits a file, and all current networks together, to what a device can hold in memory.
const MaxSize = 50 << 20

// The causes for which a pack is refused, besides those of package signed and [modelpack.ErrSelfTest].
var (
	ErrOlder     = errors.New("older than the one installed")
	ErrSimulated = errors.New("trained on simulated data")
	ErrTooLarge  = fmt.Errorf("too large: a device holds %d MiB of packs", MaxSize>>20)
	ErrNotKept   = errors.New("could not be written to the card")
)

// A Store is safe for concurrent use.
type Store struct {
	disk    Disk
	trusted []ed25519.PublicKey
	changed chan struct{}

	installing sync.Mutex
	mu         sync.Mutex // never held during I/O
	current    []release  // newest first; replaced, never modified
	damage     error
}

// Open returns a store of the packs on disk and the factory's, which count
// where the disk has none newer. With a nil disk, installations last until exit.
func Open(disk Disk, factory []*modelpack.Pack, trusted ...ed25519.PublicKey) *Store {
	s := &Store{disk: disk, trusted: trusted, changed: make(chan struct{}, 1)}
	for _, pack := range factory {
		s.makeCurrent(release{pack: pack, serial: pack.Serial})
	}
	if disk != nil {
		s.damage = s.load()
	}
	return s
}

// Packs returns the current packs, newest first.
func (s *Store) Packs() (packs []*modelpack.Pack) {
	for _, r := range s.releases() {
		packs = append(packs, r.pack)
	}
	return packs
}

// Changed tells one listener that Packs has changed.
func (s *Store) Changed() <-chan struct{} { return s.changed }

// Damage says why an installed pack could not be loaded, until another is installed.
func (s *Store) Damage() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.damage
}

// A Change is what Install did.
type Change struct {
	Pack      *modelpack.Pack
	Installed bool // false if that pack was current already
	RollBack  bool
}

// Install makes a pack current for its target and atlas. After an error, nothing has changed.
func (s *Store) Install(data []byte) (Change, error) {
	if len(data) > MaxSize {
		return Change{}, fmt.Errorf("the pack is %w", ErrTooLarge)
	}
	s.installing.Lock()
	defer s.installing.Unlock()
	r, err := decode(data, s.trusted)
	if err != nil {
		return Change{}, err
	}
	previous, others := split(s.releases(), r.slot())
	if previous.pack != nil && r.serial <= previous.serial {
		if r.pack.ID() == previous.pack.ID() {
			return Change{Pack: previous.pack}, nil
		}
		return Change{}, fmt.Errorf("the pack is %w (%s), and needs a new roll-back from its owner", ErrOlder, previous.pack.Name)
	}
	if err := s.validate(r, others); err != nil {
		return Change{}, err
	}
	if s.disk != nil {
		if err := s.save(r, data, previous); err != nil {
			return Change{}, fmt.Errorf("the pack %w: %w", ErrNotKept, err)
		}
	}
	s.makeCurrent(r)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return Change{Pack: r.pack, Installed: true, RollBack: r.rollBack}, nil
}

// validate says why a release cannot be installed, even though it is new enough.
func (s *Store) validate(r release, others []release) error {
	// Whatever its atlas is called, a simulated pack could take a real one's scans.
	isReal := func(p *modelpack.Pack) bool { return !p.Cohort.Simulated }
	if !isReal(r.pack) && !r.rollBack && slices.ContainsFunc(s.Packs(), isReal) {
		return fmt.Errorf("the pack was %w, and this device has one trained on real scans", ErrSimulated)
	}
	// Pruned weights are never read, but they take memory all the same.
	size := r.pack.Network.Bytes() + r.pack.Network.Pruned()
	for _, other := range others {
		size += other.pack.Network.Bytes() + other.pack.Network.Pruned()
	}
	if size > MaxSize {
		return fmt.Errorf("the pack is %w", ErrTooLarge)
	}
	return r.pack.SelfTest()
}

func (s *Store) releases() []release {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// makeCurrent makes a release current, unless its slot has one as new.
func (s *Store) makeCurrent(r release) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if previous, others := split(s.current, r.slot()); previous.pack == nil || r.serial > previous.serial {
		s.current, s.damage = slices.Concat(others, []release{r}), nil
		slices.SortStableFunc(s.current, func(a, b release) int { return cmp.Compare(b.serial, a.serial) })
	}
}

// split returns a slot's release, which is zero if it has none, and the others.
func split(releases []release, slot string) (match release, others []release) {
	for _, r := range releases {
		if r.slot() == slot {
			match = r
		} else {
			others = append(others, r)
		}
	}
	return match, others
}

// Cause describes a refusal for a log, with nothing taken from the file.
func Cause(err error) string {
	return signed.Cause(err, "pack", modelpack.ErrSelfTest, ErrOlder, ErrSimulated, ErrTooLarge, ErrNotKept)
}
