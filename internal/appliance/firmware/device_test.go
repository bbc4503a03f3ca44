package firmware_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boldbox/boldbox/image"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/appliance/settings"
)

const factorySerial = 10

var (
	owner    = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	ownerKey = owner.Public().(ed25519.PublicKey)
	rootAt   = map[firmware.Slot]int64{firmware.A: 108 << 20, firmware.B: 604 << 20}
	errCut   = errors.New("the power is off")
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A device has a real card's image for its disk, and can lose its power in mid-write.
type device struct {
	*os.File
	t       *testing.T
	factory firmware.Release
	packs   int

	writes, cutAt int // the write that is torn; 0 for none
	forgetful     bool
	undo          []func()
}

func newDevice(t *testing.T) *device {
	t.Helper()
	kit, path := &image.Kit{Boot: map[string][]byte{"vmlinuz": []byte("kernel")}}, filepath.Join(t.TempDir(), "card.img")
	site := settings.Settings{Site: "Leeds", Owner: ownerKey, Sensor: settings.DefaultSensor}
	must(t, image.Card{Kit: kit, Settings: site, Serial: factorySerial}.Save(t.Context(), path))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	t.Cleanup(func() { file.Close() })
	data, err := kit.Firmware(factorySerial, owner)
	must(t, err)
	factory, err := firmware.Describe(data, ownerKey)
	must(t, err)
	return &device{File: file, t: t, factory: factory, packs: 1}
}

func (d *device) WriteAt(p []byte, offset int64) (int, error) {
	old := d.read(offset, len(p))
	d.undo = append(d.undo, func() { _, _ = d.File.WriteAt(old, offset) })
	switch d.writes++; {
	case d.forgetful && len(p) > 4096:
		return len(p), nil
	case d.cutAt == 0 || d.writes < d.cutAt:
		return d.File.WriteAt(p, offset)
	case d.writes == d.cutAt:
		_, _ = d.File.WriteAt(bytes.Repeat([]byte{0xff}, len(p)/2), offset)
	}
	return 0, errCut
}

func (d *device) Flush() error { return nil }

// renew returns the card to the factory's state.
func (d *device) renew() {
	for _, undo := range slices.Backward(d.undo) {
		undo()
	}
	d.undo, d.writes = nil, 0
}

func (d *device) read(offset int64, size int) []byte {
	data := make([]byte, size)
	_, err := d.ReadAt(data, offset)
	must(d.t, err)
	return data
}

// bootSlot reads cmdline.txt where a new card has it, independently of the package.
func (d *device) bootSlot() firmware.Slot {
	_, rest, _ := bytes.Cut(d.read(104<<20, 512), []byte("root=PARTUUID="))
	return firmware.Slot(rest[len("01234567-0")] - '0')
}

// boot does as the kernel, init and the appliance do.
func (d *device) boot() (*firmware.Updater, firmware.Slot) {
	d.t.Helper()
	card := firmware.Card{Disk: d, Live: d.bootSlot()}
	if try, _ := card.BeginTrial(); try {
		card.Live = card.Live.Other()
		if again, _ := card.BeginTrial(); again {
			d.t.Fatal("the new init began a trial of the old root")
		}
	}
	u, err := firmware.Open(card, ownerKey, func() int { return d.packs })
	must(d.t, err)
	return u, card.Live
}

func (d *device) release(serial uint64) firmware.Release {
	r := d.factory
	r.Serial = serial
	return r
}

// root is different for each serial, and longer than one write.
func root(serial uint64) []byte {
	data := make([]byte, 1<<20+5000)
	_, _ = rand.NewChaCha8([32]byte{byte(serial)}).Read(data)
	return data
}

func seal(t *testing.T, r firmware.Release) []byte {
	t.Helper()
	data, err := firmware.Seal(r, root(r.Serial), owner)
	must(t, err)
	return data
}

func (d *device) holds(s firmware.Slot, serial uint64) bool {
	want := root(serial)
	return bytes.Equal(d.read(rootAt[s], len(want)), want)
}

func always() bool { return true }
func never() bool  { return false }

// run gives an updater a minute, and reports whether it asked for a restart.
func run(t *testing.T, u *firmware.Updater, alive, idle func() bool) (restart bool) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		restart = u.Run(ctx, firmware.Hooks{Alive: alive, Idle: idle, Log: log.New(t.Output(), "", 0)})
	})
	return restart
}
