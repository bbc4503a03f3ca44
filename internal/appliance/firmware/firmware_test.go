package firmware_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/signed"
)

func install(ctx context.Context, u *firmware.Updater, data []byte) error {
	_, err := u.Install(ctx, data)
	return err
}

func TestUpdatesAlternateBetweenTheRoots(t *testing.T) {
	d := newDevice(t)
	u, live := d.boot()
	for serial := uint64(11); serial < 15; serial++ {
		// No boot comes between one update's trial and the next one's installation.
		before := d.read(rootAt[live], 2<<20)
		must(t, install(t.Context(), u, seal(t, d.release(serial))))
		if !bytes.Equal(d.read(rootAt[live], 2<<20), before) {
			t.Fatal("the live root was overwritten")
		}
		if run(t, u, always, never) || !run(t, u, always, always) {
			t.Fatal("want a restart when idle, and only then")
		}
		old := live
		if u, live = d.boot(); live == old || !d.holds(live, serial) || d.bootSlot() != old {
			t.Fatalf("serial %d is not on trial", serial)
		}
		if err := install(t.Context(), u, seal(t, d.release(99))); !errors.Is(err, firmware.ErrOnTrial) {
			t.Errorf("during the trial: %v", err)
		}
		must(t, u.CheckTrial(false))
		if run(t, u, always, always) || d.bootSlot() != live || u.Status() != (firmware.Status{}) {
			t.Fatalf("serial %d was not kept: %+v", serial, u.Status())
		}
	}
	u, _ = d.boot()
	if _, serial := u.Current(); serial != 14 || u.Status() != (firmware.Status{}) {
		t.Errorf("runs serial %d: %+v", serial, u.Status())
	}
}

// Saving cmdline.txt on a computer moves it among the other files, where earlier cards have it too.
func TestAnEditedCommandLineCanStillBeSwitched(t *testing.T) {
	d := newDevice(t)
	mtools := func(input, tool string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), need.Tool(t, tool), append([]string{"-i", d.Name() + "@@4M"}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	edited := strings.TrimSpace(mtools("", "mtype", "::cmdline.txt")) + " console=tty1\r\n"
	mtools(edited, "mcopy", "-o", "-", "::cmdline.txt")
	open := func(live firmware.Slot) *firmware.Updater {
		u, err := firmware.Open(firmware.Card{Disk: d, Live: live}, ownerKey, func() int { return 1 })
		must(t, err)
		return u
	}
	must(t, install(t.Context(), open(firmware.A), seal(t, d.release(11))))
	if try, err := (firmware.Card{Disk: d, Live: firmware.A}).BeginTrial(); !try {
		t.Fatal("no trial: ", err)
	}
	run(t, open(firmware.B), always, always)
	if got := mtools("", "mtype", "::cmdline.txt"); got != strings.Replace(edited, "-02 ", "-03 ", 1) {
		t.Errorf("cmdline.txt is %q", got)
	}
}

func TestAFailedUpdateIsToldOfAndNeverRetried(t *testing.T) {
	d := newDevice(t)
	u, _ := d.boot()
	broken := seal(t, d.release(12))
	must(t, install(t.Context(), u, broken))
	u, _ = d.boot()
	run(t, u, never, always)

	for range 2 {
		u, live := d.boot()
		if live != firmware.A || u.Status() != (firmware.Status{Failed: d.release(12)}) {
			t.Fatalf("root %d: %+v", live, u.Status())
		}
		if err := install(t.Context(), u, broken); !errors.Is(err, firmware.ErrFailed) {
			t.Errorf("offered again: %v", err)
		}
		// An interrupted installation must not make it forget.
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := install(ctx, u, seal(t, d.release(13))); !errors.Is(err, context.Canceled) {
			t.Errorf("interrupted: %v", err)
		}
	}
	u, _ = d.boot()
	must(t, install(t.Context(), u, seal(t, d.release(13))))
	u, _ = d.boot()
	if run(t, u, always, always); u.Status() != (firmware.Status{}) {
		t.Errorf("after a good update: %+v", u.Status())
	}
}

func TestPowerMayFailAtEveryWrite(t *testing.T) {
	d := newDevice(t)
	factory, outcomes := d.read(rootAt[firmware.A], 2<<20), map[uint64]int{}
	for cut := 1; ; cut++ {
		d.renew()
		d.cutAt = cut
		u, _ := d.boot()
		// The second installation overwrites one that is ready to be tried.
		if install(t.Context(), u, seal(t, d.release(11))) == nil && install(t.Context(), u, seal(t, d.release(12))) == nil {
			u, _ = d.boot()
			run(t, u, always, always)
		}
		finished := d.writes < cut
		d.cutAt = 0

		u, live := d.boot()
		_, serial := u.Current()
		outcomes[serial]++
		if !bytes.Equal(d.read(rootAt[firmware.A], 2<<20), factory) || live == firmware.B && !d.holds(live, serial) {
			t.Fatalf("a cut at write %d leaves serial %d broken in root %d", cut, serial, live)
		}
		run(t, u, always, never)
		must(t, install(t.Context(), u, seal(t, d.release(13))))
		if finished {
			break
		}
	}
	if len(outcomes) != 3 {
		t.Errorf("want each of three serials to boot after some cut, got %v", outcomes)
	}
}

func TestRefusalsNameTheCauseAndWriteNothing(t *testing.T) {
	d := newDevice(t)
	u, _ := d.boot()
	good := seal(t, d.release(11))
	foreign, err := firmware.Seal(d.release(11), root(11), ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize)))
	must(t, err)
	flipped := bytes.Clone(good)
	flipped[len(flipped)/2] ^= 1
	kernel, format := d.release(11), d.release(11)
	kernel.Kernel, format.Settings = "other", format.Settings+1

	for _, c := range []struct {
		data  []byte
		cause error
		words string
	}{
		{foreign, signed.ErrForeign, "key"},
		{flipped, signed.ErrDamaged, "signature"},
		{good[:len(good)/2], signed.ErrCut, "bytes"},
		{signed.Format{Kind: "pack", Version: 1}.Seal(nil, owner), signed.ErrOtherKind, "firmware"},
		{signed.Format{Kind: "firmware", Version: 1}.Seal([]byte("{}\n"), owner), signed.ErrDamaged, "lacks"},
		{make([]byte, firmware.MaxSize+1), firmware.ErrTooLarge, "64 MiB"},
		{seal(t, d.release(9)), firmware.ErrOlder, "serial 10"},
		{seal(t, kernel), firmware.ErrPlatform, "another kernel"},
		{seal(t, format), firmware.ErrPlatform, "format of settings"},
	} {
		err := install(t.Context(), u, c.data)
		if !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.words) || !strings.HasPrefix(firmware.Cause(err), c.cause.Error()) {
			t.Errorf("want %q with %q, got %v", c.cause, c.words, err)
		}
	}
	must(t, install(t.Context(), u, seal(t, d.factory)))
	if d.writes > 0 {
		t.Errorf("the card took %d writes", d.writes)
	}

	must(t, install(t.Context(), u, seal(t, d.release(12))))
	writes := d.writes
	must(t, install(t.Context(), u, seal(t, d.release(12))))
	if err := install(t.Context(), u, good); !errors.Is(err, firmware.ErrOlder) || d.writes > writes {
		t.Errorf("with a newer one pending: %v, and %d more writes", err, d.writes-writes)
	}
}

func TestACardThatDropsWritesIsNotBooted(t *testing.T) {
	d := newDevice(t)
	u, _ := d.boot()
	d.forgetful = true
	if err := install(t.Context(), u, seal(t, d.release(11))); !errors.Is(err, firmware.ErrNotKept) {
		t.Errorf("got %v", err)
	}
	if _, live := d.boot(); live != firmware.A || run(t, u, always, always) {
		t.Error("the device would try it")
	}
}

func TestCheckTrial(t *testing.T) {
	d := newDevice(t)
	d.packs = 2
	u, _ := d.boot()
	must(t, u.CheckTrial(true)) // proven firmware has nothing to fall back to
	must(t, install(t.Context(), u, seal(t, d.release(11))))
	u, live := d.boot()
	must(t, u.CheckTrial(false))
	ownerless, err := firmware.Open(firmware.Card{Disk: d, Live: live}, nil, func() int { return 2 })
	must(t, err)
	d.packs = 1
	for words, err := range map[string]error{"stopped": u.CheckTrial(true), "1 of the 2 packs": u.CheckTrial(false), "settings": ownerless.CheckTrial(false)} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("want %q, got %v", words, err)
		}
	}
}

func TestTheGuardWaitsForTheVerdict(t *testing.T) {
	d := newDevice(t)
	u, _ := d.boot()
	must(t, install(t.Context(), u, seal(t, d.release(11))))
	u, _ = d.boot()
	check := func(accepted bool, seconds int) {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			if got := (firmware.Card{Disk: d, Live: firmware.A}).Guard(); got != accepted || time.Since(start) != time.Duration(seconds)*time.Second {
				t.Errorf("Guard = %t after %v", got, time.Since(start))
			}
		})
	}
	check(false, d.factory.TrialSeconds)
	run(t, u, always, never)
	check(true, 1)
}

func FuzzDescribe(f *testing.F) {
	f.Add([]byte(`{"serial":1,"trial_seconds":1}` + "\nroot"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		r, err := firmware.Describe(signed.Format{Kind: "firmware", Version: 1}.Seal(payload, owner), ownerKey)
		if err == nil && r.TrialSeconds <= 0 {
			t.Errorf("accepted %+v", r)
		}
	})
}
