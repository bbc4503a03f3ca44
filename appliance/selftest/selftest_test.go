//go:build linux

package selftest

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"log"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ailing returns a Pi on which much is wrong, and its owner's request.
func ailing(t *testing.T) (Device, []byte) {
	t.Helper()
	signed, owner, _ := trainertest.Pack(t)
	public := owner.Public().(ed25519.PublicKey)
	pack := must(modelpack.Decode(signed, public))
	return Device{
		Owner: public, Packs: func() []*modelpack.Pack { return []*modelpack.Pack{pack} },
		Board: soc.Board{
			Root:     fstest.MapFS{"sys/firmware/devicetree/base/model": {Data: []byte("Raspberry Pi 4 Model B Rev 1.4\x00")}},
			Firmware: func() (uint32, error) { return uint32(soc.UnderVoltage), nil },
		},
		Performance: func() (func() error, error) { return nil, errors.New("not root") },
		Screen:      func() (string, error) { panic("no such mode") },
		Meter:       func(_ sensors.Plan, use func(*sensors.Meter, error)) { use(nil, sensors.ErrNoChip) },
		Card:        t.TempDir(), CardFault: func() error { return errors.New("full") },
		Uplink: func(context.Context) (string, error) { return "", errors.New("no cable") },
		Log:    log.New(io.Discard, "", 0),
	}, must(Request{Quick: true, Reference: pack}.Sign(owner))
}

func serve(t *testing.T, d Device, name string, request []byte) (*os.Root, []display.Notice) {
	t.Helper()
	root := must(os.OpenRoot(t.TempDir()))
	t.Cleanup(func() { root.Close() })
	if err := root.WriteFile(name, request, 0o600); err != nil {
		t.Fatal(err)
	}
	notices, err := d.Task(t.Context(), &stick.Volume{Root: root}, func(display.Progress) {})
	if failing := len(notices) > 0 && notices[0].Health == display.Failing; failing != (err != nil) {
		t.Errorf("the error is %v, but the screen says %+v", err, notices)
	}
	return root, notices
}

func TestFailuresStopNothing(t *testing.T) {
	d, request := ailing(t)
	root, notices := serve(t, d, strings.ToUpper(RequestFile), request)
	report := string(must(root.ReadFile("boldbox-results/selftest-0001.txt")))
	for _, want := range []string{
		"4 failed", "Raspberry Pi 4 Model B Rev 1.4", "FAILED  display: the check crashed", "ok      USB: 2 MiB", "FAILED  card: full",
		"absent  I2C and INA219: no INA219 answers", "FAILED  uplink: no cable", "ok      pack ", "ok      reference network", "absent  raw scan: no pack has tissue maps",
		"without the performance governor: not root", "float16", "FAILED  processor: " + soc.UnderVoltage.String(),
	} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in\n%s", want, report)
		}
	}
	if strings.Contains(report, "emulator") || len(notices) != 5 {
		t.Errorf("the screen shows %+v for\n%s", notices, report)
	}
	if left := must(os.ReadDir(root.Name())); len(left) != 1 || len(must(os.ReadDir(d.Card))) != 0 {
		t.Errorf("files are left behind: %v", left)
	}
}

// The dip is over, and its sticky flag cleared, well before the last check.
func TestABriefDipInTheMiddleFails(t *testing.T) {
	d, request := ailing(t)
	d.Packs = func() []*modelpack.Pack { return nil }
	var sticky atomic.Uint32
	d.Board.Firmware = func() (uint32, error) { return sticky.Load(), nil }
	d.Uplink = func(context.Context) (string, error) {
		sticky.Store(uint32(soc.UnderVoltage) << 16)
		time.Sleep(time.Second)
		sticky.Store(0)
		return "", nil
	}
	root, _ := serve(t, d, RequestFile, request)
	if report := string(must(root.ReadFile("boldbox-results/selftest-0001.txt"))); !strings.Contains(report, "FAILED  processor: under-voltage during the test") {
		t.Errorf("the dip went unseen:\n%s", report)
	}
}

func TestOnlyTheOwnersWholeRequestCounts(t *testing.T) {
	d, request := ailing(t)
	stranger := ed25519.NewKeyFromSeed([]byte(strings.Repeat("s", ed25519.SeedSize)))
	for name, data := range map[string][]byte{
		"empty": nil, "cut": request[:len(request)/2], "huge": make([]byte, maxRequestSize+1), "another's": must(Request{}.Sign(stranger)),
	} {
		root, notices := serve(t, d, RequestFile, data)
		if len(notices) != 1 || notices[0].Title != "Self-test not run" || len(must(os.ReadDir(root.Name()))) != 1 {
			t.Errorf("%s: %+v", name, notices)
		}
	}
	if _, notices := serve(t, d, "scan.1D", request); notices != nil {
		t.Errorf("a stick without a request gave %+v", notices)
	}
}

func TestARawScanIsMeasuredOnAPi(t *testing.T) {
	d, _ := ailing(t)
	s := &session{Device: d, Request: Request{Quick: true, Reference: d.Packs()[0]}}
	s.Packs, s.Reference.Atlas.Tissue = func() []*modelpack.Pack { return nil }, simulate.Tissue()
	found, err := s.checkRaw(t.Context())
	if !regexp.MustCompile(`(?s)^[0-9.]+ m?s, energy not measured, .* registering .* raw-scan `).MatchString(found) || err != nil {
		t.Errorf("got %v and\n%s", err, found)
	}
	s.Board.Root = fstest.MapFS{}
	if _, err := s.checkRaw(t.Context()); (result{err: err}).verdict() != "absent" {
		t.Errorf("the quick test in an emulator gave %v", err)
	}
}
