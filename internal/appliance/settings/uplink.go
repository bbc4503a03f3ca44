package settings

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
)

// Uplink says which coordinator or Flower server a device dials, and what it agrees to do for them.
type Uplink struct {
	Enrolment Enrolment `json:"enrolment,omitzero"`
	Flower    *Flower   `json:"flower,omitempty"`
	Proxy     string    `json:"proxy,omitempty"` // the URL of an HTTP proxy

	Models   []string `json:"models,omitempty"`    // that may be trained; empty allows all
	MinSites int      `json:"min_sites,omitempty"` // in any sum; 0 is the protocol's least
	Epsilon  float64  `json:"epsilon,omitempty"`   // the whole privacy budget; 0 insists on none
}

// Enrolment converts to and from uplink.Enrolment, whose package would bring
// the whole trainer into init.
type Enrolment struct {
	Site        string             `json:"site"`
	Key         ed25519.PrivateKey `json:"key"`
	Coordinator ed25519.PublicKey  `json:"coordinator"`
	Address     string             `json:"address"`
}

// Flower is the one Flower server that a device may train with. With neither
// NoNoise nor the uplink's Epsilon, the device answers only masked.
type Flower struct {
	Address   string `json:"address"`
	Authority []byte `json:"authority"` // its certificates, in PEM
	Key       []byte `json:"key"`
	Rounds    int    `json:"rounds"`         // of each run that the privacy budget is spread over
	Runs      int    `json:"runs,omitempty"` // 0 is one
	NoNoise   bool   `json:"no_noise,omitempty"`
}

// Enrolled reports whether there is a coordinator, which a card for Flower may lack.
func (u *Uplink) Enrolled() bool { return u.Flower == nil || u.Enrolment.Address != "" }

func (u *Uplink) addresses() (all []string) {
	if u.Enrolled() {
		all = append(all, u.Enrolment.Address)
	}
	if u.Flower != nil {
		all = append(all, u.Flower.Address)
	}
	return all
}

func (u *Uplink) validate() error {
	if u == nil {
		return nil
	}
	if u.Enrolled() && (len(u.Enrolment.Key) != ed25519.PrivateKeySize || len(u.Enrolment.Coordinator) != ed25519.PublicKeySize) {
		return errors.New("the uplink's keys are damaged")
	}
	for _, address := range u.addresses() {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("the coordinator's %w", err)
		}
	}
	if u.Flower != nil && u.Flower.NoNoise && u.Epsilon > 0 {
		return errors.New("a card for Flower cannot have both a privacy budget and leave to send plain updates")
	}
	if u.Proxy != "" {
		// The message leaves out the URL, which may hold a password.
		if proxy, err := url.Parse(u.Proxy); err != nil || proxy.Scheme != "http" || proxy.Hostname() == "" {
			return errors.New("the proxy is not a URL such as http://proxy.example:3128")
		}
	}
	if u.MinSites < 0 || !(u.Epsilon >= 0) {
		return errors.New("the least number of sites and the privacy budget cannot be negative")
	}
	return nil
}

// Network is a static IPv4 configuration. The zero value asks DHCP.
type Network struct {
	Address netip.Prefix `json:"address"`
	Gateway netip.Addr   `json:"gateway,omitzero"`
	DNS     []netip.Addr `json:"dns,omitempty"`
}

func (n Network) validate() error {
	not4 := func(a netip.Addr) bool { return !a.Is4() }
	switch {
	case !n.Address.IsValid() && (n.Gateway.IsValid() || len(n.DNS) > 0):
		return errors.New("a gateway or a name server needs a static address; without one, DHCP gives all three")
	case !n.Address.IsValid():
		return nil
	case not4(n.Address.Addr()) || slices.ContainsFunc(n.DNS, not4):
		return errors.New("the static address and its name servers must be IPv4")
	case n.Gateway.IsValid() && (!n.Address.Contains(n.Gateway) || n.Gateway == n.Address.Addr()):
		return fmt.Errorf("the gateway %v is not another host of the network %v", n.Gateway, n.Address.Masked())
	}
	return nil
}

// reaches says why a static configuration leaves no way to the uplink's first hop.
func (n Network) reaches(u *Uplink) error {
	if u == nil || !n.Address.IsValid() {
		return nil
	}
	for _, server := range u.addresses() {
		host, _, _ := net.SplitHostPort(server)
		if proxy, err := url.Parse(u.Proxy); err == nil && u.Proxy != "" {
			host = proxy.Hostname()
		}
		switch address, err := netip.ParseAddr(host); {
		case err != nil && len(n.DNS) == 0:
			return fmt.Errorf("a static address needs a name server to find %s", host)
		case err == nil && !n.Address.Contains(address) && !n.Gateway.IsValid():
			return fmt.Errorf("a static address needs a gateway to reach %s", host)
		}
	}
	return nil
}
