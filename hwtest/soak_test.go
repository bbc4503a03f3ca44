//go:build linux

package hwtest

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/hwtest/rig"
)

var (
	cuts = flag.Int("cuts", 3, "how many power cuts TestSoak makes, and as many pulls of a stick")
	seed = flag.Uint64("seed", 1, "chooses TestSoak's moments")
)

// A phase is a part of the work on a stick. A moment in it is a count of
// transfers and not a time, so that a seed means the same on a busy host.
type phase struct {
	name         string
	begins, ends string // on the console
	count        func(*rig.Device, *rig.Stick) int
}

const installing = "installing"

var phases = []*phase{
	{name: "scoring", begins: "stick inserted", ends: "saving", count: readPastHead},
	{name: "writing", begins: "saving", ends: "stick done", count: func(d *rig.Device, s *rig.Stick) int { return d.Traffic(s).Writes }},
	{name: installing, begins: "installing pack", ends: "pack installed", count: func(d *rig.Device, _ *rig.Stick) int { return d.Traffic(nil).Writes }},
}

// readPastHead leaves out the read-ahead that identifies a volume, which would
// otherwise draw most of the moments.
func readPastHead(d *rig.Device, s *rig.Stick) int { return max(0, d.Traffic(s).ReadBytes-256<<10) }

// slow disks leave time to act between one transfer and the next.
var slow = rig.Speed{ReadBytes: 2 << 20, Writes: 50}

var soakFormats = []rig.FileSystem{rig.FAT32, rig.ExFAT, rig.Ext4}

type soak struct {
	*model
	device *rig.Device
	files  fstest.MapFS
	random *rand.Rand

	lengths map[string]int // of undisturbed phases
	issued  uint64         // packs so far
	current string         // the name of the pack that last scored
}

// TestSoak pulls sticks and cuts the power of one card, which has no screen. A
// cut loses all that the guest has not sent, but no write that a disk has taken.
func TestSoak(t *testing.T) {
	s := &soak{model: small(t), random: rand.New(rand.NewPCG(*seed, 0)), lengths: map[string]int{}}
	s.files, s.current = s.scans(t, numbered(2)...), s.pack.Name
	s.files["letter.docx"] = &fstest.MapFile{Data: []byte(strings.Repeat("PK\x03\x04\x00", 9000))}
	machine := rig.Machine{Board: rig.Virt, MiB: 256, CardSpeed: rig.Speed{Writes: slow.Writes}}
	s.device, _ = s.boot(t, machine)
	for i := 0; i < *cuts && !t.Failed(); i++ {
		format := soakFormats[(i+i/len(phases))%len(soakFormats)]
		pulled, cut := phases[(i+1)%len(phases)], phases[i%len(phases)]
		t.Run(fmt.Sprintf("%d %s pull %s cut %s", i+1, format, pulled.name, cut.name), func(cycle *testing.T) {
			defer s.device.Lend(cycle)()
			s.interrupt(cycle, format, pulled, func(stick *rig.Stick) { pull(s.device, stick) })
			s.interrupt(cycle, format, cut, func(*rig.Stick) {
				s.device.Restart()
				s.device.WaitFor("boldbox: ready")
			})
		})
	}
}

// interrupt upsets a new stick at a random moment, and checks what is left.
func (s *soak) interrupt(t *testing.T, format rig.FileSystem, p *phase, upset func(*rig.Stick)) {
	t.Helper()
	length := s.measure(t, format, p)
	stick, files, offered := s.newStick(t, format, p)
	moment := s.random.IntN(length + 1)
	reached := s.advance(stick, p, moment)
	t.Logf("%s: at %d of %d", p.name, reached, length)
	confirmed := strings.Contains(s.device.Unread(), "boldbox: pack installed")
	upset(stick)

	left := stick.Files(t)
	checkKept(t, files, left)
	if offered != "" { // the same stick would install its pack again
		stick, left = rig.NewStick(t, s.files), s.files
	}
	stick.Speed = rig.Speed{}
	checkSummary(t, visit(s.device, stick), 2, true)
	pack := checkServed(t, left, stick.Files(t))[0]["pack"]
	if pack != offered && (pack != s.current || confirmed) {
		t.Errorf("pack %q scores; %q did before, and %q was offered (confirmed: %t)", pack, s.current, offered, confirmed)
	}
	s.current = pack
}

// measure returns a phase's length, and runs it through if it is not known.
func (s *soak) measure(t *testing.T, format rig.FileSystem, p *phase) int {
	t.Helper()
	key := p.name
	if p.name != installing { // which counts only the card
		key += string(format)
	}
	if s.lengths[key] == 0 {
		stick, files, offered := s.newStick(t, format, p)
		s.lengths[key] = s.advance(stick, p, math.MaxInt)
		s.device.WaitFor("boldbox: stick done")
		pull(s.device, stick)
		s.current = checkServed(t, files, stick.Files(t))[0]["pack"]
		if s.lengths[key] == 0 || offered != "" && s.current != offered {
			t.Fatalf("%s took %d transfers; pack %q scored, and %q was offered", p.name, s.lengths[key], s.current, offered)
		}
	}
	return s.lengths[key]
}

// advance plugs a stick in, and waits for a moment of a phase, or for its end.
func (s *soak) advance(stick *rig.Stick, p *phase, moment int) (reached int) {
	s.device.Plug(stick)
	s.device.WaitFor("boldbox: " + p.begins)
	start := p.count(s.device, stick)
	s.device.Until(p.name+" is under way", func() bool {
		ended := strings.Contains(s.device.Unread(), "boldbox: "+p.ends)
		reached = p.count(s.device, stick) - start
		return ended || reached >= moment
	})
	return reached
}

// newStick adds a newer pack if the phase needs one, and returns its name.
func (s *soak) newStick(t *testing.T, format rig.FileSystem, p *phase) (stick *rig.Stick, files fstest.MapFS, offered string) {
	t.Helper()
	files = maps.Clone(s.files)
	if p.name == installing {
		s.issued++
		newer := *s.pack
		newer.Name, newer.Serial = fmt.Sprint("newer-", s.issued), newer.Serial+s.issued
		signed, err := newer.Encode(s.keys(t).Owner)
		must(t, err)
		files["newer.pack"], offered = &fstest.MapFile{Data: signed}, newer.Name
	}
	stick = rig.Format(t, rig.MBR, rig.Volume{Format: format, Files: files})
	stick.Speed = slow
	return stick, files, offered
}
