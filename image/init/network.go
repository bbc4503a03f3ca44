//go:build linux

package main

import (
	"encoding/json"
	"net"
	"net/netip"
	"os"
	"os/exec"

	"github.com/boldbox/boldbox/internal/appliance/settings"
)

// networkCommand returns the program that brings Ethernet up, or nil for a
// card that is not enrolled.
func networkCommand() (*exec.Cmd, error) {
	site, err := settings.Read(os.DirFS(settings.Dir))
	if err != nil || site.Uplink == nil {
		return nil, err
	}
	const dhcp = "/gokrazy/dhcp"
	static := site.Network
	if !static.Address.IsValid() {
		return exec.Command(dhcp), nil
	}
	lease, err := json.Marshal(struct {
		IP      netip.Addr
		Netmask net.IPMask
		Router  netip.Addr `json:",omitzero"`
		DNS     []netip.Addr
	}{static.Address.Addr(), net.CIDRMask(static.Address.Bits(), 32), static.Gateway, static.DNS})
	if err != nil {
		return nil, err
	}
	return exec.Command(dhcp, "-static_network_config="+string(lease)), nil
}
