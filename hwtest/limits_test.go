//go:build linux

package hwtest

import (
	"bytes"
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boldbox/boldbox/hwtest/rig"
)

var crowd = flag.Int("scans", 0, "how many scans of 200 regions TestManyScans puts on a stick, and BenchmarkCommands trains on")

// TestDamagedPerm runs on the largest screen, beside a second of another size and format.
func TestDamagedPerm(t *testing.T) {
	m := small(t)
	card := rig.CopyCard(t, m.image)
	scramblePerm(t, card)
	files := m.scans(t, numbered(2)...)
	stick := rig.NewStick(t, files)
	device := rig.Boot(t, rig.Machine{
		Board: rig.Virt, Monitor: rig.Monitor{Width: 3840, Height: 2160, Depth: 32}, Sticks: []*rig.Stick{stick},
		SecondMonitor: rig.Monitor{Width: 800, Height: 600, Depth: 16, Padding: 64},
	}, card)
	t.Log(device.WaitFor("boldbox: stick done"))
	want := resultsState(t, m.pack, checkServed(t, files, stick.Files(t)))
	awaitScores(t, device, want)
	keep(t, "3840x2160", device.Screen())
	device.Until("the second screen shows the results", func() bool { return showsScores(device.SecondScreen(), want) })
	keep(t, "second", device.SecondScreen())
	if !strings.Contains(device.Console(), "group descriptors corrupted") {
		t.Error("the kernel met no damage")
	}
}

// scramblePerm spares the superblock, so that the kernel believes in the rest.
func scramblePerm(t *testing.T, card string) {
	t.Helper()
	f, err := os.OpenFile(card, os.O_RDWR, 0)
	must(t, err)
	defer f.Close()
	const fourthPartitionStart, sector, spared = 502, 512, 2048
	var start [4]byte
	_, err = f.ReadAt(start[:], fourthPartitionStart)
	must(t, err)
	noise := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	_, err = f.WriteAt(noise, int64(binary.LittleEndian.Uint32(start[:]))*sector+spared)
	must(t, err)
}

// TestManyScans gives the whole guest, kernel and all, 256 MB and no swap.
func TestManyScans(t *testing.T) {
	if *crowd == 0 {
		t.Skip("takes many minutes under emulation: ask for it with -scans 1000")
	}
	m := trainSimulated(t, 200, true)
	files := m.scans(t, numbered(*crowd)...)
	stick := rig.Format(t, rig.MBR, rig.Volume{Format: rig.Ext4, Files: files})
	device, _ := m.boot(t, rig.Machine{Board: rig.Virt, Monitor: rig.HD, MiB: 256_000_000 >> 20})
	device.Plug(stick)

	var longestStill time.Duration
	pictures, last := 0, device.Screen()
	for done := false; !done; pictures++ {
		start := time.Now()
		device.Until("the screen changes", func() bool {
			time.Sleep(time.Second)
			previous := last
			last, done = device.Screen(), strings.Contains(device.Unread(), "boldbox: stick done")
			return done || !bytes.Equal(last.Pix, previous.Pix)
		})
		longestStill = max(longestStill, time.Since(start))
		if strings.Contains(device.Unread(), "Out of memory") || strings.Contains(device.Unread(), "boldbox: ready") {
			t.Fatal("the appliance did not last")
		}
	}
	summary := device.WaitFor("boldbox: stick done")
	t.Logf("%s; %d pictures, none for longer than %.0f s", summary, pictures, longestStill.Seconds())
	if longestStill > time.Minute {
		t.Error("the screen froze")
	}
	checkSummary(t, summary, *crowd, true)
	checkServed(t, files, stick.Files(t))
}
