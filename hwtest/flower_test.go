//go:build linux

package hwtest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/internal/hwtest/superlink"
	"github.com/boldbox/boldbox/modelpack"
)

var withFlower = flag.Bool("flower", false, "run TestDeviceInFlower, which takes minutes")

// TestDeviceInFlower has a device, which adds noise, and a workstation, which
// does not, train for one round with a real SuperLink.
func TestDeviceInFlower(t *testing.T) {
	if !*withFlower {
		t.Skip("needs -flower")
	}
	m, server, dir := small(t), superlink.Start(t), t.TempDir()
	register := func(args ...string) {
		key, stderr, err := m.try(t, args...)
		if err != nil {
			t.Fatalf("%v: %s", err, stderr)
		}
		server.Register(key)
	}
	card := filepath.Join(dir, "card.img")
	register("image", "--pack", m.packFile, "--site", "Flower clinic", "-o", card,
		"--flower", rig.UplinkAddress, "--flower-ca", server.Authority, "--flower-rounds", "1")
	device := rig.Boot(t, rig.Machine{Board: rig.Virt, Uplink: server.Port}, card)
	register("flower", "key")
	must(t, os.CopyFS(dir+"/north", m.cohort(t, 30, 60)))
	m.start(t, "flower", "join", server.Address(), dir+"/north/Training", "--labels", dir+"/north/labels.csv", "--ca", server.Authority, "--no-noise")
	m.run(t, "flower", "start", m.packFile, "-o", dir+"/start")

	device.WaitFor("ready, packs")
	device.Plug(rig.NewStick(t, m.cohort(t, 0, 30)))
	device.WaitFor("flower: connected")
	server.Run(dir+"/start", dir+"/result", 2, 1)
	device.WaitFor("round 1: shared a model update with " + rig.UplinkAddress + ", with noise")
	device.WaitFor("validation: shared counts")
	device.WaitFor("privacy budget is spent")

	m.run(t, "flower", "finish", m.packFile, dir+"/result", "-o", dir+"/flower.pack")
	pack, err := modelpack.Open(dir+"/flower.pack", m.keys(t).Public())
	must(t, err)
	if sites := pack.Cohort.Sites; len(sites) != 1 || sites[0].Name != "2 of a Flower federation's nodes" {
		t.Errorf("the pack was trained by %v", sites)
	}
	if !strings.Contains(pack.Record.Method, "with noise") {
		t.Errorf("the device's last reply is missing from the validation: %s", pack.Record.Method)
	}
}
