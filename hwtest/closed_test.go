//go:build linux

package hwtest

import (
	"bytes"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/hwtest/rig"
)

// probed returns the facts of one kind that rig/probe has told.
func probed(device *rig.Device, kind string) (facts []string) {
	for _, match := range regexp.MustCompile(`probe: `+kind+` ([^\r\n]*)`).FindAllStringSubmatch(device.Console(), -1) {
		facts = append(facts, match[1])
	}
	return facts
}

func checkNoListener(t *testing.T, device *rig.Device) {
	t.Helper()
	if got := probed(device, "listening"); !slices.Equal(got, []string{"tcp 00000000:0009"}) {
		t.Errorf("want only the probe's own port 9, got %q", got)
	}
}

func checkMounts(t *testing.T, device *rig.Device) {
	t.Helper()
	mounts := probed(device, "mounted")
	if len(mounts) == 0 {
		t.Error("the probe saw no stick mounted")
	}
	for _, mount := range mounts {
		if !strings.Contains(mount, ",nosuid,nodev,noexec") {
			t.Errorf("a stick was mounted as %s", mount)
		}
	}
}

// checkCardIsClean switches off, and searches every sector of the card, in use
// or not, for names, values and results from the sticks.
func checkCardIsClean(t *testing.T, device *rig.Device, card string, files fstest.MapFS, results []row) {
	t.Helper()
	flushes := strings.Count(device.Console(), "probe: flushed")
	device.Until("the guest has flushed the card", func() bool { return strings.Count(device.Console(), "probe: flushed") > flushes+1 })
	device.CutPower()

	var secrets []string
	for _, r := range results {
		secrets = append(secrets, strings.TrimSuffix(path.Base(r["file"]), ".1D"), r["probability"], r["sha256"][:16])
		if folder, _, nested := strings.Cut(r["file"], "/"); nested {
			secrets = append(secrets, folder)
		}
	}
	for _, file := range files {
		lines := strings.Split(string(file.Data), "\n")
		secrets = append(secrets, lines[1][:20], lines[len(lines)/2][:20])
	}
	data := writtenParts(t, card)
	for name := range rig.LongNames(data) {
		data = append(data, name...)
	}
	holds := func(text string) bool {
		return bytes.Contains(data, []byte(text)) || bytes.Contains(data, rig.UTF16(text))
	}
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		if holds(secret) {
			t.Errorf("the card holds %q", secret)
		}
	}
	// The search does see the boot partition's names, and the log on /perm.
	for _, text := range []string{"licences.txt", site, "stick done: 4 scored"} {
		if !holds(text) {
			t.Errorf("the search misses %q", text)
		}
	}
}

// writtenParts returns all of a sparse file but its holes.
func writtenParts(t *testing.T, name string) (data []byte) {
	t.Helper()
	f, err := os.Open(name)
	must(t, err)
	defer f.Close()
	for end := int64(0); ; {
		start, err := f.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return data
		}
		must(t, err)
		end, err = f.Seek(start, unix.SEEK_HOLE)
		must(t, err)
		part := make([]byte, end-start)
		_, err = f.ReadAt(part, start)
		must(t, err)
		data = append(data, part...)
	}
}
