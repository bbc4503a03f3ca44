package settings_test

import (
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/internal/appliance/settings"
)

func enrolled() settings.Settings {
	s := clinic()
	s.Uplink = &settings.Uplink{
		Enrolment: settings.Enrolment{Site: s.Site, Key: make([]byte, 64), Coordinator: make([]byte, 32), Address: "hub.example:7443"},
		Proxy:     "http://proxy.example:3128", Models: []string{"qcnn"}, MinSites: 5, Epsilon: 8,
	}
	s.Network = settings.Network{
		Address: netip.MustParsePrefix("192.0.2.10/24"), Gateway: netip.MustParseAddr("192.0.2.1"),
		DNS: []netip.Addr{netip.MustParseAddr("192.0.2.2")},
	}
	return s
}

func TestTheUplinkSurvivesTheCard(t *testing.T) {
	files, err := enrolled().Files(nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := settings.Read(fstest.MapFS{"settings.json": {Data: files["settings.json"]}})
	if err != nil || !reflect.DeepEqual(got, enrolled()) {
		t.Errorf("Read = %+v, %v", got, err)
	}
}

func TestAnUplinkThatCouldNotWorkIsRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*settings.Settings){
		"keys are damaged":       func(s *settings.Settings) { s.Uplink.Enrolment.Key = nil },
		"missing port":           func(s *settings.Settings) { s.Uplink.Enrolment.Address = "hub.example" },
		"not a URL":              func(s *settings.Settings) { s.Uplink.Proxy = "proxy.example:3128" },
		"negative":               func(s *settings.Settings) { s.Uplink.Epsilon = math.NaN() },
		"needs a static address": func(s *settings.Settings) { s.Network.Address = netip.Prefix{} },
		"IPv4":                   func(s *settings.Settings) { s.Network.Address = netip.MustParsePrefix("2001:db8::1/64") },
		"not another host":       func(s *settings.Settings) { s.Network.Gateway = netip.MustParseAddr("198.51.100.1") },
		"to find proxy.example":  func(s *settings.Settings) { s.Network.DNS = nil },
		"needs a gateway": func(s *settings.Settings) {
			s.Uplink.Proxy, s.Network.Gateway = "http://198.51.100.1", netip.Addr{}
		},
	} {
		s := enrolled()
		spoil(&s)
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error with %q, got %v", cause, err)
		}
	}
}
