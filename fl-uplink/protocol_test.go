package uplink_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fxamacker/cbor/v2"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

func encode(tb testing.TB, message any) []byte {
	tb.Helper()
	options := cbor.CoreDetEncOptions()
	mode, _ := options.EncMode()
	data, err := mode.Marshal(message)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// survives checks that whatever is accepted as a Message reads the same once it is written again.
func survives[Message any](t *testing.T, data []byte) {
	var first, second Message
	if uplink.Decode(bytes.NewReader(data), &first) != nil {
		return
	}
	again := encode(t, first)
	if len(again) > uplink.MaxMessage {
		return
	}
	if err := uplink.Decode(bytes.NewReader(again), &second); err != nil || !bytes.Equal(again, encode(t, second)) {
		t.Errorf("%+v came back as %+v: %v", first, second, err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, message := range []any{
		uplink.Poll{Session: "s", Tried: map[uint64]string{1: "no"}, Seen: &uplink.Notice{}, Status: uplink.Status{Packs: []uplink.PackStatus{{ID: "a"}}}},
		uplink.Notice{Sum: uplink.Invitation{ID: "a", Quorum: 3}}, uplink.Entry{Joules: 1},
		make([]secagg.Keys, 3), make([]secagg.Share, 3), [][]byte{{1}, nil}, []bool{true},
	} {
		f.Add(encode(f, message))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		survives[uplink.Poll](t, data)
		survives[uplink.Notice](t, data)
		survives[uplink.Entry](t, data)
		survives[[]secagg.Keys](t, data)
		survives[[]secagg.Share](t, data)
		survives[[][]byte](t, data)
		survives[[]bool](t, data)
		if line := uplink.Line(string(data)); !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n\x1b") || utf8.RuneCountInString(line) > 400 {
			t.Errorf("%q is not one short line", line)
		}
	})
}

func TestTheLargestRosterFitsAndNoLarger(t *testing.T) {
	for sites, fits := range map[int]bool{secagg.MaxSites: true, secagg.MaxSites + 1: false} {
		if err := uplink.Decode(bytes.NewReader(encode(t, make([]secagg.Keys, sites))), new([]secagg.Keys)); (err == nil) != fits {
			t.Errorf("%d sites: %v", sites, err)
		}
	}
}

func TestParseProxy(t *testing.T) {
	for address, want := range map[string]string{
		"proxy:3128": "proxy:3128", "http://u:secret@proxy:3128/": "proxy:3128", "https://u:secret@proxy": "", "socks5://proxy:1080": "", "http://": "",
	} {
		proxy, err := uplink.ParseProxy(address)
		if (err != nil) != (want == "") || err == nil && proxy.Host != want || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v, %v", address, proxy, err)
		}
	}
}
