//go:build linux

package hwtest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// TestAFailedBootCanBeSeen follows the manual's steps on a card whose root is damaged.
func TestAFailedBootCanBeSeen(t *testing.T) {
	card := rig.CopyCard(t, small(t).image)
	manual, err := os.ReadFile("../docs/clinic.md")
	must(t, err)
	words := regexp.MustCompile(`(?m)^ +console=.*$`).Find(manual)
	volume := card + "@@4M"
	line, err := exec.CommandContext(t.Context(), need.Tool(t, "mtype"), "-i", volume, "::cmdline.txt").Output()
	must(t, err)
	save := exec.CommandContext(t.Context(), need.Tool(t, "mcopy"), "-o", "-i", volume, "-", "::cmdline.txt")
	save.Stdin = strings.NewReader(strings.TrimSpace(string(line)) + " " + strings.TrimSpace(string(words)) + "\n")
	must(t, save.Run())

	const firstRoot = 108 << 20
	f, err := os.OpenFile(card, os.O_WRONLY, 0)
	must(t, err)
	defer f.Close()
	_, err = f.WriteAt(make([]byte, 512), firstRoot)
	must(t, err)

	device := rig.Boot(t, rig.Machine{Board: rig.Virt, Monitor: rig.Monitor{Width: 640, Height: 480, Depth: 32}}, card)
	device.WaitFor("end Kernel panic") // a kernel that is about to restart never says this
	grey := []byte{0xaa, 0xaa, 0xaa, 0xff}
	device.Until("the screen shows the kernel's text", func() bool { return bytes.Count(device.Screen().Pix, grey) > 5000 })
	keep(t, "panic", device.Screen())
}
