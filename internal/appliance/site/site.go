// Package site sets up a member of a federation from its settings, for a card
// and a workstation alike. Call [Policy], and [NewClient] or [NewNode].
package site

import (
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// Policy returns what the site agrees to. Any privacy budget is counted in ledgerFile.
func Policy(s settings.Uplink, ledgerFile string) learn.Policy {
	policy := learn.Policy{Models: s.Models}
	if s.Epsilon > 0 {
		policy.Ledger = &privacy.Ledger{Budget: privacy.Budget{Epsilon: s.Epsilon, Delta: privacy.DefaultDelta}, Path: ledgerFile}
	}
	return policy
}

// MinSites returns the fewest sites in any sum that holds this site's data.
func MinSites(s settings.Uplink) int { return max(s.MinSites, secagg.MinSites) }

// NewClient returns a coordinator's client that reports the store's packs and
// the firmware's version and serial. The caller sets its Site and Install.
func NewClient(s settings.Uplink, store *packstore.Store, firmware func() (string, uint64), audit func(string), changed func(uplink.State)) *uplink.Client {
	return &uplink.Client{
		Enrolment: uplink.Enrolment(s.Enrolment), Proxy: s.Proxy, MinSites: s.MinSites, Audit: audit, Changed: changed,
		Report: func() (status uplink.Status) {
			status.Firmware, status.FirmwareSerial = firmware()
			for _, p := range store.Packs() {
				status.Packs = append(status.Packs, uplink.PackStatus{
					Name: p.Name, ID: p.ID(), Atlas: p.Atlas.Name, Target: p.Target, Serial: p.Serial, Simulated: p.Cohort.Simulated,
				})
			}
			return status
		},
	}
}

// NewNode takes validated settings that name a Flower server. The caller sets the node's Site.
func NewNode(s settings.Uplink, audit func(string), changed func(uplink.State)) *flowernode.Node {
	proxy, _ := uplink.ParseProxy(s.Proxy)
	return &flowernode.Node{
		Server:   flower.Server{Address: s.Flower.Address, Authority: s.Flower.Authority, Key: s.Flower.Key, Proxy: proxy},
		MinSites: s.MinSites, NoNoise: s.Flower.NoNoise, Runs: s.Flower.Runs, Rounds: s.Flower.Rounds, Audit: audit, Changed: changed,
	}
}
