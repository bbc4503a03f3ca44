package rig_test

import (
	"os"
	"testing"

	"github.com/boldbox/boldbox/hwtest/rig"
)

// This is the body of a test that scores a stick on an emulated device.
func ExampleBoot() {
	var t *testing.T // the test's own
	device := rig.Boot(t, rig.Machine{Board: rig.Virt, Monitor: rig.HD}, rig.CopyCard(t, "clinic.img"))
	device.WaitFor("boldbox: ready")

	stick := rig.NewStick(t, os.DirFS("scans"))
	device.Plug(stick)
	device.WaitFor("boldbox: stick done")
	device.Pull(stick)
	if stick.Files(t)["boldbox-results/run-0001/results.csv"] == nil {
		t.Error("the stick holds no results")
	}
}
