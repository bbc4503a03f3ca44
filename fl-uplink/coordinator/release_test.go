package coordinator_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
)

// A device installs files that are just their own description. It refuses the
// one named "bad", and falls back from any firmware.
type device struct {
	lineLog
	lock  sync.Mutex
	packs map[string]uplink.PackStatus
}

func (f *federation) device(i int) (*device, *uplink.Client) {
	d := &device{packs: map[string]uplink.PackStatus{}}
	return d, &uplink.Client{Enrolment: must(f.Add(name(i), f.address)), Install: d.install, Report: d.report}
}

func (d *device) install(_ context.Context, kind uplink.Kind, data []byte) error {
	var r uplink.Release
	must(0, json.Unmarshal(data, &r))
	if d.add(r.Name); r.Name == "bad" {
		return errors.New("not\nsigned")
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	if kind == uplink.KindPack {
		d.packs[r.Atlas] = uplink.PackStatus{Name: r.Name, ID: r.ID, Atlas: r.Atlas}
	}
	return nil
}

func (d *device) report() (status uplink.Status) {
	d.lock.Lock()
	defer d.lock.Unlock()
	for _, pack := range d.packs {
		status.Packs = append(status.Packs, pack)
	}
	return status
}

func packRelease(name, atlas string, serial uint64) uplink.Release {
	return uplink.Release{Kind: uplink.KindPack, Name: name, ID: name, Atlas: atlas, Serial: serial}
}

// push goes through a Registry of its own, as another process would.
func (f *federation) push(r uplink.Release) error {
	_, err := must(coordinator.OpenRegistry(f.dir)).Push(r, must(json.Marshal(r)))
	return err
}

func (f *federation) newest() coordinator.Rollout {
	releases := f.Snapshot().Releases
	return releases[len(releases)-1]
}

func (f *federation) rollOut(r uplink.Release, sites int) {
	f.t.Helper()
	check(f.t, f.push(r))
	eventually(f.t, r.Name+" arrived", func() bool { return len(f.newest().Running) == sites })
}

func TestReleasesReachSitesNowAndOnTheirReturn(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	online, client := f.device(0)
	f.connect(client)
	away, client := f.device(1)
	f.rollOut(packRelease("old", "cc200", 1), 1)
	f.rollOut(packRelease("other", "aal", 2), 1)
	f.rollOut(packRelease("new", "CC200", 3), 1)
	if pending := f.newest().Pending; !slices.Equal(pending, []string{name(1)}) {
		t.Errorf("pending are %v", pending)
	}
	f.connect(client)
	eventually(t, "the other site caught up", func() bool { return len(f.newest().Running) == 2 })

	back := packRelease("old", "cc200", 1)
	wantError(t, f.push(packRelease("older", "cc200", 2)), "no newer than")
	back.Serial, back.RollBack = 4, true
	f.rollOut(back, 2)
	if away.count("other") != 1 || away.count("new") != 1 || away.count("old") != 1 || online.count("new") != 1 {
		t.Errorf("the sites were sent %v and %v", online.lines, away.lines)
	}
}

func TestAFailedReleaseIsNotOfferedInALoop(t *testing.T) {
	for _, want := range []coordinator.Rollout{
		{Release: packRelease("bad", "cc200", 1), Refused: []coordinator.DropOut{{Site: name(0), Cause: "not signed"}}},
		{Release: uplink.Release{Kind: uplink.KindFirmware, Name: "broken", Serial: 1}, Taken: []string{name(0)}},
	} {
		release := want.Release
		t.Run(release.Name, func(t *testing.T) {
			f := newFederation(t, coordinator.Options{})
			d, client := f.device(0)
			stop := f.connect(client)
			check(t, f.push(release))
			eventually(t, "the cause was shown", func() bool {
				got := f.newest()
				return slices.Equal(got.Refused, want.Refused) && slices.Equal(got.Taken, want.Taken)
			})
			stop()
			f.stop()
			f.serve()
			f.connect(client)
			f.rollOut(packRelease("sound", "aal", 2), 1)
			if d.count(release.Name) != 1 {
				t.Errorf("the site was sent %v", d.lines)
			}
			check(t, f.push(release))
			eventually(t, "a second push was offered", func() bool { return d.count(release.Name) == 2 })
		})
	}
}

func TestAPackReplacesOnlyThatOfItsOwnTarget(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	autism, adhd := packRelease("autism", "aal", 20), packRelease("adhd", "aal", 10)
	adhd.Target = "ADHD"
	check(t, f.push(autism))
	check(t, f.push(adhd))
	adhd.Name, adhd.Target, adhd.Serial = "older", "adhd", 5
	wantError(t, f.push(adhd), "no newer than adhd")
	if (uplink.Status{Packs: []uplink.PackStatus{{Atlas: "aal", Serial: 20}}}).Has(adhd) {
		t.Error("an autism pack stands in for an ADHD one")
	}
}
