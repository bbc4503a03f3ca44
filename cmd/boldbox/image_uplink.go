package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"reflect"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/appliance/settings"
)

// cardUplinkFlags join a card to a federation.
type cardUplinkFlags struct {
	Coordinator string       `placeholder:"HOST:PORT" help:"Enrol the clinic with your coordinator, which it reaches here. An enrolled site keeps its address."`
	Address     netip.Prefix `placeholder:"IP/BITS" help:"A static IPv4 address, such as 192.0.2.10/24, instead of DHCP."`
	Gateway     netip.Addr   `placeholder:"IP" help:"The static address's router."`
	DNS         []netip.Addr `placeholder:"IP" help:"The static address's name servers."`
	policyFlags
	ResetPolicy bool `help:"Forget the models, least sites and budget of the site's last card."`

	Flower cardFlowerFlags `embed:""`
}

// enrol adds the uplink to a card's settings, if it is to have one. The
// coordinator learns of the card's key only when confirm is called.
func (f cardUplinkFlags) enrol(h *home, s *settings.Settings) (confirm func() error, err error) {
	link, err := f.terms()
	if err != nil {
		return nil, err
	}
	registry, err := coordinator.OpenRegistry(h.stateDir())
	if err != nil {
		return nil, err
	}
	draft, replaces, err := registry.Draft(s.Site, f.Coordinator)
	switch alone := errors.Is(err, coordinator.ErrNotEnrolled); {
	case alone && reflect.ValueOf(f).IsZero():
		return func() error { return nil }, nil
	case alone && f.Flower != cardFlowerFlags{}:
		if f.MinSites != nil && (f.Epsilon != nil || f.Flower.Node.NoNoise) {
			return nil, errMinSitesUnmasked
		}
		s.Uplink, s.Network = link, settings.Network{Address: f.Address, Gateway: f.Gateway, DNS: f.DNS}
		return func() error { return announceNode(link) }, cmp.Or(f.Flower.join(link), s.Validate())
	case alone:
		return nil, fmt.Errorf("%w, so its card would have no network or policy: add --coordinator HOST:PORT", err)
	case err != nil:
		return nil, err
	}
	link.Enrolment = settings.Enrolment(draft)
	if !f.ResetPolicy {
		if err := h.inheritPolicy(link); err != nil {
			return nil, err
		}
	}
	s.Uplink, s.Network = link, settings.Network{Address: f.Address, Gateway: f.Gateway, DNS: f.DNS}
	return func() error {
		if err := h.rememberPolicy(link); err != nil {
			return err
		}
		if err := registry.Confirm(draft); err != nil {
			return err
		}
		if replaces {
			notify("%s has a new key, so its earlier card or enrolment file no longer connects", draft.Site)
		}
		notify("enrolled %s, to dial %s; the image holds its private key", draft.Site, draft.Address)
		return announceNode(link)
	}, cmp.Or(f.Flower.join(link), s.Validate())
}
