package main

import (
	"fmt"
	"testing"

	"github.com/boldbox/boldbox/internal/appliance/settings"
)

func TestAReplacementCardKeepsTheSitesPolicy(t *testing.T) {
	h := &home{dir: t.TempDir()}
	for _, card := range []struct {
		flags cardUplinkFlags
		want  string
	}{
		{cardUplinkFlags{Coordinator: "hub.example:7443", policyFlags: policyFlags{siteFlags: siteFlags{AllowModel: []string{"qcnn"}}, Epsilon: new(8.0)}}, "[qcnn] 0 8"},
		{cardUplinkFlags{}, "[qcnn] 0 8"},
		{cardUplinkFlags{policyFlags: policyFlags{MinSites: new(5)}}, "[qcnn] 5 8"},
		{cardUplinkFlags{ResetPolicy: true}, "[] 0 0"},
	} {
		s := settings.Settings{Site: "Leeds", Owner: make([]byte, 32), Sensor: settings.DefaultSensor}
		confirm, err := card.flags.enrol(h, &s)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := fmt.Sprint(s.Uplink.Models, s.Uplink.MinSites, s.Uplink.Epsilon), confirm(); err != nil || got != card.want {
			t.Errorf("got %s, want %s: %v", got, card.want, err)
		}
	}
}
