//go:build linux

package hwtest

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/hwtest/rig"
)

// A clinic is one device, which stays on while sticks come and go.
type clinic struct {
	*model
	device  *rig.Device
	files   fstest.MapFS // on most sticks
	results []row        // that the device has written
}

// TestSticks runs on the smallest screen, under a clock that starts in 1970 and
// steps all the time.
func TestSticks(t *testing.T) {
	c := &clinic{model: small(t)}
	c.files = c.scans(t, "Okonkwo_7741.1D", "Größe 猫 5512.1D")
	early := rig.NewStick(t, c.files)
	var card string
	c.device, card = c.boot(t, rig.Machine{
		Board: rig.Virt, Monitor: rig.Monitor{Width: 640, Height: 480, Depth: 16, Padding: 64},
		Sticks: []*rig.Stick{early}, Guest: "hwtest/rig/probe",
	})
	c.device.WaitFor("boldbox: stick done")
	c.results = checkServed(t, c.files, early.Files(t))
	awaitScores(t, c.device, resultsState(t, c.pack, c.results))
	keep(t, "640x480", c.device.Screen())
	pull(c.device, early)

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"exFAT without a table, twice", c.again},
		{"GPT with three partitions and folders", c.partitions},
		{"NTFS", c.ntfs},
		{"read-only", c.readOnly},
		{"full", c.full},
		{"links off the stick", c.links},
		{"a second stick beside one that blocks", c.blocked},
		{"pulled in mid-file", c.pulled},
	} {
		t.Run(step.name, func(sub *testing.T) {
			defer c.device.Lend(sub)()
			step.run(sub)
		})
	}
	checkMounts(t, c.device)
	checkNoListener(t, c.device)
	checkCardIsClean(t, c.device, card, c.files, c.results)
}

func (c *clinic) again(t *testing.T) {
	stick, before := rig.Format(t, rig.NoTable, rig.Volume{Format: rig.ExFAT, Files: c.files}), c.files
	for range 2 {
		checkSummary(t, visit(c.device, stick), 2, true)
		after := stick.Files(t)
		checkServed(t, before, after)
		before = after
	}
}

func (c *clinic) partitions(t *testing.T) {
	nested := c.scans(t, "Pemberton ward/2031/Adeyemi_9034.1D")
	volumes := []rig.Volume{{Format: rig.FAT32, Files: nested}, {Format: rig.ExFAT, Files: c.files}, {Format: rig.Ext4, Files: nested}}
	stick := rig.Format(t, rig.GPT, volumes...)
	checkSummary(t, visit(c.device, stick), 4, true)
	for i, v := range volumes {
		c.results = append(c.results, checkServed(t, v.Files.(fstest.MapFS), stick.FilesIn(t, i))...)
	}
}

func (c *clinic) ntfs(t *testing.T) {
	stick := rig.Format(t, rig.MBR, rig.Volume{Format: rig.NTFS})
	c.device.Plug(stick)
	checkSummary(t, c.device.WaitFor("boldbox: stick done"), 0, false)
	want := display.State{Screen: display.Faulted, SafeToRemove: true, Fault: display.Fault{
		Title:  "This stick cannot be read",
		Detail: "It is formatted as NTFS.",
		Action: "On a computer, copy its files elsewhere, format it as exFAT or FAT32, and copy the scans back.",
	}}
	other := want
	other.Fault.Detail = "It is formatted as HFS+."
	c.device.Until("the screen names NTFS", func() bool { return shows(c.device.Screen(), want, other) })
	pull(c.device, stick)
}

func (c *clinic) readOnly(t *testing.T) {
	stick := rig.Format(t, rig.NoTable, rig.Volume{Format: rig.Ext4, Files: c.files})
	stick.ReadOnly = true
	c.unsaved(t, stick, "the stick is read-only")
}

func (c *clinic) full(t *testing.T) {
	c.unsaved(t, rig.Format(t, rig.NoTable, rig.Volume{Format: rig.FAT32, Files: c.files, Full: true}), "the stick is full")
}

// unsaved sees that the screen shows a stick's results, and why it has none.
func (c *clinic) unsaved(t *testing.T, stick *rig.Stick, why string) {
	before := stick.Files(t)
	c.device.Plug(stick)
	checkSummary(t, c.device.WaitFor("boldbox: stick done"), 2, false)
	saved := resultsState(t, c.pack, c.results[:2])
	want := saved
	want.Run.SavedTo, want.Run.NotSaved = "", why
	awaitScores(t, c.device, want)
	other := want
	other.Run.NotSaved = "the stick could not be written"
	c.device.Until("the screen says that "+why, func() bool {
		screen := c.device.Screen()
		return shows(screen, want, saved) && shows(screen, want, other)
	})
	pull(c.device, stick)
	after := stick.Files(t)
	if checkKept(t, before, after); len(after) != len(before) {
		t.Errorf("the stick now holds %q", slices.Sorted(maps.Keys(after)))
	}
}

// links lead to the card. The search of the card shows that no result followed them.
func (c *clinic) links(t *testing.T) {
	files := maps.Clone(c.files)
	for name, target := range map[string]string{"linked.1D": "/boot/boldbox/settings.json", resultsFolder: "/perm"} {
		files[name] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	summary := visit(c.device, rig.Format(t, rig.MBR, rig.Volume{Format: rig.Ext4, Files: files}))
	if checkSummary(t, summary, 2, false); !strings.Contains(summary, " 1 refused") {
		t.Errorf("the linked file was not refused: %s", summary)
	}
}

func (c *clinic) blocked(t *testing.T) {
	stuck, sound := rig.NewStick(t, c.files), rig.NewStick(t, c.files)
	stuck.Speed.ReadBytes = 32 << 10 // the mount takes seconds
	c.device.Plug(stuck)
	c.device.WaitFor("boldbox: stick inserted")
	c.device.Jam(stuck)
	c.device.Plug(sound)
	checkSummary(t, c.device.WaitFor("boldbox: stick done"), 2, true)
	awaitScores(t, c.device, resultsState(t, c.pack, checkServed(t, c.files, sound.Files(t))))
	pull(c.device, stuck)
	pull(c.device, sound)

	// Put back together, they are at work at the same time.
	stuck.Speed.ReadBytes = 0
	before := sound.Files(t)
	c.device.Plug(stuck)
	c.device.Plug(sound)
	c.device.WaitFor("boldbox: stick inserted")
	for range 2 {
		checkSummary(t, c.device.WaitFor("boldbox: stick done"), 2, true)
	}
	pull(c.device, stuck)
	pull(c.device, sound)
	checkServed(t, c.files, stuck.Files(t))
	checkServed(t, before, sound.Files(t))
}

func (c *clinic) pulled(t *testing.T) {
	// One long scan, of which any first part would be a valid scan too.
	const size = 2 << 20
	files := c.scans(t, "long.1D")
	header, rows, _ := strings.Cut(string(files["long.1D"].Data), "\n")
	files["long.1D"].Data = []byte(header + "\n" + strings.Repeat(rows, size/len(rows)))
	stick := rig.NewStick(t, files)
	stick.Speed.ReadBytes = size / 4
	c.device.Plug(stick)
	c.device.Until("a third is read", func() bool { return c.device.Traffic(stick).ReadBytes > size/3 })
	pull(c.device, stick)
	if after := stick.Files(t); len(after) != len(files) {
		t.Errorf("the stick now holds %q", slices.Sorted(maps.Keys(after)))
	}
	stick.Speed.ReadBytes = 0
	checkSummary(t, visit(c.device, stick), 1, true)
	checkServed(t, files, stick.Files(t))
}
