//go:build linux

package hwtest

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/boldbox/boldbox/hwtest/rig"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/modelpack"
)

// TestFederation trains a device and two workstations together, and then rolls
// out the resulting pack and new firmware.
func TestFederation(t *testing.T) {
	const clinic, each = "Federated clinic", siteSubjects
	m := small(t)
	card, dir := filepath.Join(t.TempDir(), "card.img"), t.TempDir()
	port := m.serve(t)
	m.run(t, "image", "--pack", m.packFile, "--site", clinic, "--coordinator", rig.UplinkAddress, "-o", card)
	device := rig.Boot(t, rig.Machine{Board: rig.Virt, Uplink: port}, card)
	for i, name := range []string{"north", "south"} {
		home := filepath.Join(dir, name)
		must(t, os.CopyFS(home, m.cohort(t, (i+1)*each)))
		m.run(t, "site", "add", name, "--rekey", "-o", home+".enrolment")
		m.start(t, "join", home+".enrolment", home+"/Training", "--labels", home+"/labels.csv", "--packs", home)
	}
	m.run(t, "firmware", "-o", dir+"/new.firmware")
	scans := m.cohort(t, 0)
	stick := rig.NewStick(t, scans)

	device.WaitFor("uplink: connected")
	device.Plug(stick)
	device.WaitFor("taking part in training")
	device.WaitFor("stick done: 0 scored, 0 refused, saved false, unmounted true")
	m.run(t, "federate", "--reference", m.packFile, "--rounds", "3", "--seed", "1", "--name", "federated", "--push", "-o", dir+"/federated.pack")
	pack, err := modelpack.Open(dir+"/federated.pack", m.keys(t).Public())
	must(t, err)
	device.WaitFor("shared a model update, masked, in a sum of 3 sites")
	device.WaitFor("installed pack federated")

	// Another stick is scored while the first stays in.
	files := m.scans(t, "patient.1D")
	patient := rig.NewStick(t, files)
	device.Plug(patient)
	checkSummary(t, device.WaitFor("stick done"), 1, true)
	rows := parseTable(t, patient.Files(t)[resultsFolder+"/run-0001/results.csv"].Data)
	if rows[0]["pack_id"] != pack.ID() {
		t.Errorf("the scan was scored by pack %s, not %s", rows[0]["pack_id"], pack.ID())
	}
	must(t, os.CopyFS(dir+"/patient", files))
	compare(t, rows, m.score(t, dir+"/federated.pack", dir+"/patient"), seriesTolerance, "status", "pack_id")
	device.Pull(patient)
	device.Pull(stick)
	device.WaitFor("no longer taking part")

	data, err := os.ReadFile(dir + "/new.firmware")
	must(t, err)
	release, err := firmware.Describe(data, m.keys(t).Public())
	must(t, err)
	m.run(t, "push", dir+"/new.firmware")
	device = device.Reboot(card)
	device.WaitFor("boldbox: firmware " + release.String())
	device.WaitFor("ready, packs " + pack.ID())
	device.WaitFor("firmware kept")
	listed := regexp.MustCompile(clinic + ` +online .* no +federated \(` + pack.ID() + `\) SIMULATED +` + regexp.QuoteMeta(release.Version))
	device.Until("the coordinator lists the new pack and firmware", func() bool {
		list, _, _ := m.try(t, "site", "list")
		return listed.Match(list)
	})

	device.CutPower() // the restart has flushed all that the first boot wrote
	written := string(writtenParts(t, card))
	for name, file := range scans {
		if secret := string(file.Data[len(file.Data)-30:]); strings.Contains(written, secret) {
			t.Errorf("the card holds part of %s", name)
		}
	}
	if strings.Contains(written, volunteer) || !strings.Contains(written, "shared a model update") {
		t.Error("the card should hold the audit log, and no subject's id")
	}
}

const volunteer = "volunteer-no"

const siteSubjects = 30

// cohort returns a training folder and its label table.
func (m *model) cohort(t *testing.T, first int) fstest.MapFS {
	t.Helper()
	files, table, scratch := fstest.MapFS{}, "id,diagnosis\n", filepath.Join(t.TempDir(), "scan.1D")
	for i := first; i < first+siteSubjects; i++ {
		must(t, m.study.WriteScan(scratch, i))
		data, err := os.ReadFile(scratch)
		must(t, err)
		id := fmt.Sprintf("%s%03d", volunteer, i)
		files[fmt.Sprintf("Training/%s_rois_%s.1D", id, m.pack.Atlas.Name)] = &fstest.MapFile{Data: data}
		table += id + map[bool]string{true: ",autism\n", false: ",control\n"}[m.study.Subject(i).Case]
	}
	files["labels.csv"] = &fstest.MapFile{Data: []byte(table)}
	return files
}

// start runs a command until the test ends.
func (w workstation) start(t *testing.T, args ...string) {
	t.Helper()
	cmd := w.command(t, args...)
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
}

// serve starts a coordinator on loopback, and returns its port.
func (w workstation) serve(t *testing.T) int {
	t.Helper()
	file := w.path("home/serve.address")
	must(t, os.RemoveAll(file))
	w.start(t, "serve", "--listen", "127.0.0.1:0", "--dashboard", "127.0.0.1:0")
	for range 600 {
		if address, err := os.ReadFile(file); err == nil {
			return int(netip.MustParseAddrPort(string(address)).Port())
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("the coordinator does not listen")
	return 0
}
