package coordinator_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/modelpack"
)

func decode(data []byte) (*modelpack.Pack, error) {
	return modelpack.Decode(data, owner.Public().(ed25519.PublicKey))
}

func TestSitesAreToldHowEachRunEnded(t *testing.T) {
	var broken atomic.Bool
	f := newFederation(t, coordinator.Options{Sign: func(pack *modelpack.Pack) ([]byte, error) {
		if broken.Load() {
			return nil, errors.New("a private cause")
		}
		return sign(pack)
	}})
	taker, refuser, onlooker := f.client(0), f.client(1), f.client(3)
	onlooker.Site = nil
	var installed atomic.Pointer[modelpack.Pack]
	taker.Install = func(_ context.Context, _ uplink.Kind, data []byte) error {
		installed.Store(must(decode(data)))
		return nil
	}
	taker.Report = func() (status uplink.Status) {
		if pack := installed.Load(); pack != nil {
			status.Packs = []uplink.PackStatus{{ID: pack.ID(), Atlas: pack.Atlas.Name}}
		}
		return status
	}
	took, refused, looked := new(lineLog).watch(taker), new(lineLog).watch(refuser), new(lineLog).watch(onlooker)
	for _, client := range []*uplink.Client{taker, refuser, onlooker, f.client(2)} {
		f.connect(client)
	}
	told := func(log *lineLog, text string) {
		t.Helper()
		eventually(t, "the site was told: "+text, func() bool { return log.count(text) > 0 })
	}

	f.start(coordinator.RunOptions{})
	told(took, "run 1 has finished Pack:the coordinator has the new pack, and has not sent it out")
	file := must(f.Pack("1"))
	must(f.Push(coordinator.Describe(must(decode(file))), file))
	told(took, "this site now runs the new pack")
	told(refused, "this site did not take the new pack: this site installs nothing")

	broken.Store(true)
	f.start(coordinator.RunOptions{})
	told(took, "run 2 has failed")

	long := plan
	long.Rounds = 500
	must(f.Start(long, coordinator.RunOptions{}))
	told(took, "of 500 Sharing:a model update Ending:{Outcome: Pack:}")
	check(t, f.Cancel("3"))
	told(took, "run 3 was stopped by the coordinator Pack:no pack was made")

	const idle = "{Connected:true Problem:<nil> Step: Sharing: Ending:{Outcome: Pack:}}"
	eventually(t, "the site was at rest", func() bool { return took.count("Step: Sharing: Ending:{Outcome:run 3") > 0 })
	before := took.count(idle)
	f.start(coordinator.RunOptions{Quorum: 5})
	eventually(t, "the end was withdrawn for a run that waits", func() bool { return took.count(idle) > before })
	if took.count("a private cause") > 0 || looked.count("Outcome:run") > 0 {
		t.Error("a site was told what is not its business")
	}
}

// A site of the released version sends back only the parts of a notice that it knows.
func TestASiteThatKnowsNoEndingsIsKeptWaiting(t *testing.T) {
	const heartbeat = 500 * time.Millisecond
	f := newFederation(t, coordinator.Options{Heartbeat: heartbeat})
	f.connectSites(2)
	client := f.client(2)
	stop := f.connect(client)
	f.start(coordinator.RunOptions{})
	eventually(t, "the run ended", func() bool { return f.run().State.Ended() })
	stop()

	config := must(uplink.TLS(client.Key, func(ed25519.PublicKey) error { return nil }))
	caller := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	began, poll := time.Now(), must(cbor.Marshal(uplink.Poll{Session: "old", Sequence: 1, Seen: new(uplink.Notice)}))
	reply, err := caller.Post("https://"+f.address+"/v1/poll", "", strings.NewReader(string(poll)))
	check(t, err)
	defer reply.Body.Close()
	if waited := time.Since(began); reply.StatusCode != http.StatusOK || waited < heartbeat {
		t.Errorf("its poll got status %d after %v, so it would poll without pause", reply.StatusCode, waited)
	}
}
