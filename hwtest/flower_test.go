//go:build linux

package hwtest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/internal/hwtest/superlink"
	"github.com/boldbox/boldbox/modelpack"
)

var withFlower = flag.Bool("flower", false, "run TestDeviceInFlower, which takes minutes")

// TestDeviceInFlower has a device and two workstations train for one round,
// by masked sums, with a real SuperLink.
func TestDeviceInFlower(t *testing.T) {
	if !*withFlower {
		t.Skip("needs -flower")
	}
	m, server, dir := small(t), superlink.Start(t, rig.UplinkAddress), t.TempDir()
	register := func(args ...string) {
		key, stderr, err := m.try(t, args...)
		if err != nil {
			t.Fatalf("%v: %s", err, stderr)
		}
		server.Register(key)
	}
	card := filepath.Join(dir, "card.img")
	register("image", "--pack", m.packFile, "--site", "Flower clinic", "-o", card,
		"--flower", rig.UplinkAddress, "--flower-ca", server.Authority)
	device := rig.Boot(t, rig.Machine{Board: rig.Virt, Uplink: server.Port}, card)
	for i := range 2 {
		clinic := filepath.Join(dir, fmt.Sprint("clinic", i))
		must(t, os.CopyFS(clinic, m.cohort(t, (i+1)*siteSubjects)))
		node := func(args ...string) *exec.Cmd { // each has a home, and so a key, of its own
			cmd := m.command(t, args...)
			cmd.Env = append(cmd.Environ(), "BOLDBOX_HOME="+filepath.Join(clinic, "home"))
			return cmd
		}
		key, err := node("flower", "key").Output()
		must(t, err)
		server.Register(key)
		join := node("flower", "join", server.Address(), clinic+"/Training", "--labels", clinic+"/labels.csv", "--ca", server.Authority)
		join.Stderr = t.Output()
		must(t, join.Start())
		t.Cleanup(func() { _ = join.Wait() }) // it has been killed
	}
	m.run(t, "flower", "start", m.packFile, "-o", dir+"/start")

	device.WaitFor("ready, packs")
	device.Plug(rig.NewStick(t, m.cohort(t, 0)))
	device.WaitFor("flower: connected")
	server.Run(dir+"/start", dir+"/result", 3, 1, fmt.Sprintf("boldbox='%s'", m.command(t).Path))
	device.WaitFor("round 1 of 1: shared a model update with " + rig.UplinkAddress + ", masked")
	device.WaitFor("validation: shared counts")

	m.run(t, "flower", "finish", m.packFile, dir+"/result", "-o", dir+"/flower.pack")
	pack, err := modelpack.Open(dir+"/flower.pack", m.keys(t).Public())
	must(t, err)
	if sites := pack.Cohort.Sites; len(sites) != 1 || sites[0].Name != "3 of a Flower federation's nodes" {
		t.Errorf("the pack was trained by %v", sites)
	}
}
