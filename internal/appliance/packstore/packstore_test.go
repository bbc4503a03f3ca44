package packstore

import (
	"crypto/ed25519"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An owner makes packs whose ids differ with their serials.
type owner struct {
	key      ed25519.PrivateKey
	public   ed25519.PublicKey
	template []byte
}

func newOwner(tb testing.TB) owner {
	template, key, _ := trainertest.Pack(tb)
	return owner{key, key.Public().(ed25519.PublicKey), template}
}

func (o owner) pack(serial uint64, changes ...func(*modelpack.Pack)) []byte {
	p := must(modelpack.Decode(o.template, o.public))
	p.Serial, p.Cohort.Simulated, p.Calibration.Intercept = serial, false, float64(serial)/100
	for _, change := range changes {
		change(p)
	}
	return must(p.Encode(o.key))
}

// open returns a store whose factory pack has serial 10.
func (o owner) open(disk Disk) *Store {
	return Open(disk, []*modelpack.Pack{must(modelpack.Decode(o.pack(10), o.public))}, o.public)
}

func serials(s *Store) (list []uint64) {
	for _, p := range s.Packs() {
		list = append(list, p.Serial)
	}
	return list
}

func simulated(p *modelpack.Pack)  { p.Cohort.Simulated = true }
func otherAtlas(p *modelpack.Pack) { p.Atlas.Name = "other" }

func TestWhatReplacesWhat(t *testing.T) {
	o, dir := newOwner(t), Folder(filepath.Join(t.TempDir(), "packs"))
	stranger := o
	_, stranger.key, _ = ed25519.GenerateKey(nil)
	flipped := o.pack(99)
	flipped[100] ^= 1
	back := RollBack(o.pack(20), 40, o.key)
	for _, step := range []struct {
		name      string
		data      []byte
		refusal   error
		installed bool
		current   []uint64
	}{
		{"the factory's again", o.pack(10), nil, false, []uint64{10}},
		{"older than the factory's", o.pack(5), ErrOlder, false, []uint64{10}},
		{"newer", o.pack(20), nil, true, []uint64{20}},
		{"newer still", o.pack(30), nil, true, []uint64{30}},
		{"older", o.pack(20), ErrOlder, false, []uint64{30}},
		{"foreign", stranger.pack(99), signed.ErrForeign, false, []uint64{30}},
		{"damaged", flipped, signed.ErrDamaged, false, []uint64{30}},
		{"no pack", []byte("a table, perhaps"), signed.ErrOtherKind, false, []uint64{30}},
		{"huge", make([]byte, MaxSize+1), ErrTooLarge, false, []uint64{30}},
		{"simulated", o.pack(99, simulated), ErrSimulated, false, []uint64{30}},
		{"simulated, on another atlas", o.pack(99, simulated, otherAtlas), ErrSimulated, false, []uint64{30}},
		{"a foreign roll-back", RollBack(o.pack(20), 40, stranger.key), signed.ErrForeign, false, []uint64{30}},
		{"a roll-back to a foreign pack", RollBack(stranger.pack(20), 40, o.key), signed.ErrForeign, false, []uint64{30}},
		{"a roll-back", back, nil, true, []uint64{20}},
		{"the roll-back again", back, nil, false, []uint64{20}},
		{"the pack that was withdrawn", o.pack(30), ErrOlder, false, []uint64{20}},
		{"newer than the roll-back", o.pack(50), nil, true, []uint64{50}},
		{"the roll-back replayed", back, ErrOlder, false, []uint64{50}},
		{"another atlas", o.pack(7, otherAtlas), nil, true, []uint64{50, 7}},
		{"simulated, by order", RollBack(o.pack(3, simulated), 60, o.key), nil, true, []uint64{3, 7}},
	} {
		s := o.open(dir)
		change, err := s.Install(step.data)
		if !errors.Is(err, step.refusal) || change.Installed != step.installed || (len(s.Changed()) == 1) != step.installed {
			t.Errorf("%s: installed %t, error %v", step.name, change.Installed, err)
		}
		if now, rebooted := serials(s), serials(o.open(dir)); !slices.Equal(now, step.current) || !slices.Equal(rebooted, now) {
			t.Fatalf("%s: has %v, and %v after a reboot; want %v", step.name, now, rebooted, step.current)
		}
	}
	if names := must(dir.List()); len(names) != 3 {
		t.Errorf("kept %v, want the two current packs and the one before", names)
	}
}

func TestDamagedFilesFallBack(t *testing.T) {
	o, dir := newOwner(t), t.TempDir()
	s := o.open(Folder(dir))
	must(s.Install(o.pack(20)))
	must(s.Install(o.pack(30)))
	names := must(Folder(dir).List())
	for i, want := range []uint64{20, 10} {
		if err := os.Truncate(filepath.Join(dir, names[1-i]), 500); err != nil {
			t.Fatal(err)
		}
		if s = o.open(Folder(dir)); serials(s)[0] != want || s.Damage() == nil {
			t.Errorf("has %v with damage %v, want %d", serials(s), s.Damage(), want)
		}
	}
	must(s.Install(o.pack(30)))
	if err := errors.Join(s.Damage(), o.open(Folder(dir)).Damage()); err != nil {
		t.Errorf("after installing the pack again: %v", err)
	}
}

// A failingDisk fails at one step. Names reach its medium only when it is synced.
type failingDisk struct {
	files, synced map[string][]byte
	steps         int  // until the failure
	powerCut      bool // so that every later step fails too
}

func (d *failingDisk) step(do func()) error {
	if d.steps--; d.steps == -1 || d.steps < 0 && d.powerCut {
		return syscall.EIO
	}
	do()
	return nil
}

func (d *failingDisk) List() ([]string, error)          { return slices.Sorted(maps.Keys(d.files)), nil }
func (d *failingDisk) Read(name string) ([]byte, error) { return d.files[name], nil }
func (d *failingDisk) Sync() error                      { return d.step(func() { d.synced = maps.Clone(d.files) }) }
func (d *failingDisk) Remove(name string) error         { return d.step(func() { delete(d.files, name) }) }

func (d *failingDisk) Write(name string, data []byte) error {
	if err := d.step(func() { d.files[name] = data[:len(data)/2] }); err != nil {
		return err
	}
	return d.step(func() { d.files[name] = data })
}

func (d *failingDisk) Rename(from, to string) error {
	return d.step(func() {
		d.files[to] = d.files[from]
		delete(d.files, from)
	})
}

func TestAFailureAtAnyStepLeavesTheOldPackOrTheNew(t *testing.T) {
	o := newOwner(t)
	for _, powerCut := range []bool{false, true} {
		for steps, finished := 0, false; !finished; steps++ {
			disk := &failingDisk{files: map[string][]byte{}, steps: 100, powerCut: powerCut}
			s := o.open(disk)
			must(s.Install(o.pack(20)))
			must(s.Install(o.pack(30)))
			disk.steps = steps
			_, err := s.Install(o.pack(40))
			finished = disk.steps >= 0
			if got := serials(s)[0]; err == nil && got != 40 || err != nil && (got != 30 || !errors.Is(err, ErrNotKept)) {
				t.Errorf("step %d: serves %d after error %v", steps, got, err)
			}
			for _, files := range []map[string][]byte{disk.files, disk.synced} {
				rebooted := o.open(&failingDisk{files: maps.Clone(files), steps: 100})
				got := serials(rebooted)[0]
				if undecided := powerCut && err != nil && got == 40; got != serials(s)[0] && !undecided || rebooted.Damage() != nil {
					t.Errorf("step %d: serves %d after error %v and a reboot (%v)", steps, got, err, rebooted.Damage())
				}
				must(rebooted.Install(o.pack(50)))
				if left := must(rebooted.disk.List()); len(left) != 2 {
					t.Errorf("step %d: the next installation left %v", steps, left)
				}
			}
		}
	}
}

func TestTheGreatestSerialWinsInAnyOrder(t *testing.T) {
	o := newOwner(t)
	offers := [][]byte{o.pack(5), o.pack(20), o.pack(30), RollBack(o.pack(5), 25, o.key), RollBack(o.pack(20), 35, o.key)}
	random := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		s := o.open(&failingDisk{files: map[string][]byte{}, steps: 100})
		var installers sync.WaitGroup
		for _, i := range random.Perm(len(offers)) {
			installers.Go(func() { _, _ = s.Install(offers[i]) })
		}
		installers.Wait()
		if _, err := s.Install(offers[2]); !errors.Is(err, ErrOlder) || !slices.Equal(serials(s), []uint64{20}) {
			t.Fatalf("has %v, and the withdrawn pack gives %v", serials(s), err)
		}
	}
}

// FuzzRollBack signs what it is given, to reach the code behind the signature.
func FuzzRollBack(f *testing.F) {
	o := newOwner(f)
	f.Add([]byte("short"))
	f.Add(append(make([]byte, serialSize), o.pack(20)...))
	f.Fuzz(func(t *testing.T, payload []byte) {
		s := Open(nil, nil, o.public)
		if _, err := s.Install(rollBackFormat.Seal(payload, o.key)); (err == nil) != (len(s.Packs()) == 1) {
			t.Fatalf("has %d packs after error %v", len(s.Packs()), err)
		}
	})
}

func TestEachTargetKeepsItsOwnPack(t *testing.T) {
	o, dir := newOwner(t), Folder(t.TempDir())
	target := func(name modelpack.Target) func(*modelpack.Pack) { return func(p *modelpack.Pack) { p.Target = name } }
	store, first := o.open(dir), o.pack(30, target("ADHD"))
	for _, data := range [][]byte{first, o.pack(20), o.pack(40, target("adhd")), RollBack(first, 50, o.key)} {
		must(store.Install(data))
	}
	store = o.open(dir)
	if got := serials(store); !slices.Equal(got, []uint64{30, 20}) {
		t.Fatalf("the current serials are %v", got)
	}
	if !slices.Equal(must(store.File(store.Packs()[0])), first) {
		t.Error("a roll-back's file is not its pack's")
	}
}
