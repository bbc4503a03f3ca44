package main

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/hwtest/browser"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
)

func TestARunsReportRepeatsNoErrorAndFitsAPhone(t *testing.T) {
	signed, owner, _ := trainertest.Pack(t)
	public, _ := owner.Public().(ed25519.PublicKey)
	pack, err := modelpack.Decode(signed, public)
	if err != nil {
		t.Fatal(err)
	}
	run := coordinator.Run{ID: "1", Record: pack.Record, Problem: "its pack was not pushed: open /data/patient4711: denied", Steps: []coordinator.Step{{
		Sites: []string{"north"},
		Dropped: []coordinator.DropOut{
			{Site: "east", Cause: "sub-patient4711.1D: is empty"}, {Site: "west", Cause: "it went silent after patient4711"},
		},
	}}}
	run.Push = true
	var page strings.Builder
	if err := runReport(run, pack).WriteHTML(&page); err != nil || strings.Contains(page.String(), "patient4711") {
		t.Fatalf("the report names a subject, or failed: %v", err)
	}
	for _, want := range []string{"it went silent<", "it declined or dropped out", "was not pushed", "SIMULATED data", "Strongest regions", "trained by federated learning"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("no %q in the report", want)
		}
	}
	path := filepath.Join(t.TempDir(), "run.html")
	if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	browser.WantFitsPhone(t, browser.Open(t, "file://"+path))
}
