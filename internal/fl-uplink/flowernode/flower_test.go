//go:build unix

package flowernode

import (
	"context"
	"crypto/x509"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/hwtest/superlink"
	"github.com/boldbox/boldbox/internal/npy"
)

// TestFlowerAgreesWithOurFedAvg runs the example on a real SuperLink. One node
// loses its power after its first reply, and comes back with only its key.
func TestFlowerAgreesWithOurFedAvg(t *testing.T) {
	const rounds = 2
	server, dir, pack := superlink.Start(t), t.TempDir(), startingPack(t, "compact")
	if err := WriteStart(dir, pack, learn.Plan{}); err != nil {
		t.Fatal(err)
	}
	var running, registering sync.WaitGroup
	t.Cleanup(running.Wait)
	run := func(ctx context.Context, n Node) {
		if err := n.Run(ctx); err != nil {
			t.Error(err)
		}
	}
	var nodes []Node
	for _, site := range sites(learn.Policy{}) {
		key := must(flower.NewKey())
		registering.Go(func() {
			server.Register(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(must(x509.ParseECPrivateKey(key)).Public()))))
		})
		nodes = append(nodes, Node{
			Server: flower.Server{Address: server.Address(), Authority: must(os.ReadFile(server.Authority)), Key: key},
			Site:   site, NoNoise: true, Changed: func(uplink.State) {}, Audit: func(line string) { t.Log(line) },
		})
	}
	registering.Wait()

	// The first node holds up the first round until the third is back, so that every round has all three.
	back, rejoined := context.WithCancel(t.Context())
	defer rejoined()
	nodes[0].Audit = func(string) { <-back.Done() }
	running.Go(func() { run(t.Context(), nodes[0]) })
	running.Go(func() { run(t.Context(), nodes[1]) })
	running.Go(func() {
		powered, cut := context.WithCancel(t.Context())
		before, after, answered, refused := nodes[2], nodes[2], false, false
		var unplug func()
		before.Address, unplug = cable(server.Address())
		before.Audit = func(string) { answered = true }
		before.Changed = func(uplink.State) {
			if answered {
				unplug()
				cut()
			}
		}
		run(powered, before)
		after.Changed = func(s uplink.State) {
			if refused = refused || !s.Connected; s.Connected {
				rejoined()
			}
		}
		run(t.Context(), after)
		if !refused {
			t.Error("the server knew that the node had gone, so this was no power cut")
		}
	})

	result := filepath.Join(dir, "result")
	if log := server.Run(dir, result, len(nodes), rounds, "masked=false"); strings.Count(log, "3 results and 0 failures") != rounds+1 {
		t.Errorf("some round lacked a node:\n%s", log)
	}
	ours := ourRun(t, pack, rounds)
	checkClose(t, must(npy.Decode(must(os.ReadFile(filepath.Join(result, weightsFile))))), ours.Weights(), resume(pack).Weights())
	finished := must(Finish(result, pack, ""))
	if got, want := finished.Record.AUC, ours.Record.AUC; got < want-0.01 || got > want+0.01 || finished.Calibration.Slope <= 0 {
		t.Errorf("the pack's AUC is %.3f and its slope %g; our own run's AUC is %.3f", got, finished.Calibration.Slope, want)
	}
	if c := finished.Cohort; c.Subjects != ours.Cohort.Subjects || !c.Simulated {
		t.Errorf("the pack's cohort is %+v, and our own run's %+v", c, ours.Cohort)
	}
}

// cable relays connections to a server until it is unplugged.
func cable(server string) (address string, unplug func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	var mu sync.Mutex
	open := []io.Closer{listener}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far := must(net.Dial("tcp", server))
			mu.Lock()
			open = append(open, near, far)
			mu.Unlock()
			go func() { _, _ = io.Copy(near, far); near.Close() }()
			go func() { _, _ = io.Copy(far, near); far.Close() }()
		}
	}()
	return listener.Addr().String(), func() {
		mu.Lock()
		defer mu.Unlock()
		for _, c := range open {
			c.Close()
		}
	}
}
