//go:build unix

package flowernode

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/crypto/ssh"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/internal/fl-uplink/simulation"
	"github.com/boldbox/boldbox/internal/hwtest/superlink"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

const relayedFile = "relayed"

// TestMain stands in for `boldbox flower coordinate`, and keeps all that the SuperLink relays to it.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "flower" {
		os.Exit(m.Run())
	}
	number := func(i int) int { return must(strconv.Atoi(strings.Split(os.Args[i], "=")[1])) }
	o := Options{Start: os.Args[3], Result: os.Args[4], Nodes: number(5), Rounds: number(6), Quorum: number(7)}
	in := io.TeeReader(os.Stdin, must(os.Create(filepath.Join(o.Start, relayedFile))))
	if err := Coordinate(context.Background(), in, os.Stdout, o); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runMasked runs the example's default on a real SuperLink. The last node
// leaves for good in the middle of a sum, after the others have masked with it.
func runMasked(t *testing.T, first *modelpack.Pack, clinics []*cohort.Cohort, rounds, leaveIn int) (pack *modelpack.Pack, relayed []byte) {
	t.Helper()
	server, dir := superlink.Start(t), t.TempDir()
	if err := WriteStart(dir, first, learn.Plan{Seed: 1}); err != nil {
		t.Fatal(err)
	}
	var running, registering sync.WaitGroup
	t.Cleanup(running.Wait)
	for i, clinic := range clinics {
		key := must(flower.NewKey())
		ctx, leave := context.WithCancel(t.Context())
		t.Cleanup(leave)
		n := Node{
			Server: flower.Server{Address: server.Address(), Authority: must(os.ReadFile(server.Authority)), Key: key},
			Site:   learn.NewSite(clinic, learn.Policy{}), Changed: func(uplink.State) {},
			Audit: func(line string) {
				if i == len(clinics)-1 && strings.Contains(line, fmt.Sprintf("round %d of", leaveIn)) {
					leave()
				}
			},
		}
		registering.Go(func() {
			server.Register(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(must(x509.ParseECPrivateKey(key)).Public()))))
			running.Go(func() {
				if err := n.Run(ctx); err != nil {
					t.Error(err)
				}
			})
		})
	}
	registering.Wait()
	result := filepath.Join(dir, "result")
	log := server.Run(dir, result, len(clinics), rounds, fmt.Sprintf("boldbox='%s'", must(os.Executable())))
	if t.Log(log); !strings.Contains(log, fmt.Sprintf("round %d of %d: summed over %d nodes; node ", leaveIn, rounds, len(clinics)-1)) {
		t.Error("no sum went on without the node that left")
	}
	return must(Finish(result, first, "")), must(os.ReadFile(filepath.Join(dir, relayedFile)))
}

// runOurs has our own coordinator train with all the clinics.
func runOurs(t *testing.T, first *modelpack.Pack, clinics []*cohort.Cohort, rounds int) *modelpack.Pack {
	t.Helper()
	var members []cohort.Member
	for i, clinic := range clinics {
		for _, member := range clinic.Members {
			member.Site = fmt.Sprint("clinic ", i)
			members = append(members, member)
		}
	}
	plan := learn.Plan{Seed: 1, Rounds: rounds, CheckSites: true}.From(first)
	return must(simulation.Train(t.Context(), clinics[0].With(members), simulation.Options{Plan: plan, Divide: simulation.BySite})).Pack
}

func auc(t *testing.T, pack *modelpack.Pack, members []cohort.Member) float64 {
	t.Helper()
	margins := trainer.Int8Margins(pack.Network, trainer.Examples(must(trainer.Embed(t.Context(), pack.Recipe, members)), members))
	var wins, pairs float64
	for i, a := range members {
		for j, b := range members {
			if a.Case && !b.Case {
				if pairs++; margins[i] > margins[j] {
					wins++
				}
			}
		}
	}
	return wins / pairs
}

func TestMaskedFlowerAgreesWithOurCoordinator(t *testing.T) {
	const rounds = 4
	study := must(simulate.New(simulate.Config{Subjects: 1100, Sites: 4, Regions: 12, Effect: 2, Seed: 4}).Cohort("tangent"))
	first, test := startingPack(t, "compact"), study.Members[700:]
	var clinics []*cohort.Cohort
	for _, span := range [][2]int{{50, 250}, {250, 450}, {450, 670}, {670, 700}} {
		clinics = append(clinics, study.With(study.Members[span[0]:span[1]]))
	}
	pack, relayed := runMasked(t, first, clinics, rounds, 3)
	ours := runOurs(t, first, clinics, rounds)
	got, want := auc(t, pack, test), auc(t, ours, test)
	if t.Logf("AUC %.4f with Flower, and %.4f with our coordinator", got, want); math.Abs(got-want) > 0.01 || got < 0.6 {
		t.Error("they should be within 0.01, and beat chance")
	}
	checkMasked(t, relayed, rounds)
}

// checkMasked wants every reply to be keys, shares or a vector of noise. Every
// word of a plain answer is within ±MaxValue, and only one random word in 2048 is.
func checkMasked(t *testing.T, relayed []byte, rounds int) {
	t.Helper()
	vectors := 0
	for lines := json.NewDecoder(bytes.NewReader(relayed)); lines.More(); {
		var d delivery
		if err := lines.Decode(&d); err != nil {
			t.Fatal(err)
		}
		for node, r := range d.Replies {
			var vector []byte
			if r.Error != "" || cbor.Unmarshal(r.Data, new(secagg.Keys)) == nil || cbor.Unmarshal(r.Data, new([][]byte)) == nil {
				continue
			} else if err := cbor.Unmarshal(r.Data, &vector); err != nil {
				t.Fatalf("node %s sent something else: %v", node, err)
			}
			plain, words := 0, len(vector)/8
			for i := range words {
				if math.Abs(float64(int64(binary.LittleEndian.Uint64(vector[8*i:]))))*secagg.Resolution <= secagg.MaxValue {
					plain++
				}
			}
			if vectors++; plain > 3+words/100 {
				t.Errorf("%d of node %s's %d words could be plain values", plain, node, words)
			}
		}
	}
	if vectors < secagg.MinSites*rounds {
		t.Errorf("only %d vectors were relayed", vectors)
	}
}

func TestANodeDeclinesASumOutsideItsPolicy(t *testing.T) {
	site := sites(learn.Policy{})[0]
	for cause, n := range map[string]*Node{"over 3 nodes": {Site: site}, "over 5 nodes": {Site: site, MinSites: 5}, "privacy budget": noisy(t)} {
		p := prompt{Phase: uplink.PhaseKeys, Invitation: uplink.Invitation{Quorum: max(n.MinSites-1, 2)}}
		if _, err := n.answerMasked(t.Context(), must(cbor.Marshal(p))); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q: %v", cause, err)
		}
	}
}

func TestOneRunGetsOnlyItsShareOfTheBudget(t *testing.T) {
	site, asked := noisy(t).Site, request("train", resume(startingPack(t, "compact")))
	for asked.Run = 1; asked.Run <= 2; asked.Run++ {
		for reply := range 4 {
			restarted := node(site)
			restarted.Runs = 2
			if _, err := restarted.answer(t.Context(), asked); (err == nil) != (reply <= restarted.Rounds) {
				t.Errorf("run %d, reply %d: %v", asked.Run, reply+1, err)
			}
		}
	}
}

// direct relays to nodes in memory.
type direct struct {
	nodes map[string]*Node
	lines []string
}

func (d *direct) log(line string) { d.lines = append(d.lines, line) }

func (d *direct) exchange(messages map[string][]byte) (delivery, error) {
	all := delivery{Replies: map[string]reply{}, Online: slices.Collect(maps.Keys(d.nodes))}
	for id, message := range messages {
		data, err := d.nodes[id].answerMasked(context.Background(), message)
		if all.Replies[id] = (reply{Data: data}); err != nil {
			all.Replies[id] = reply{Error: err.Error()}
		}
	}
	return all, nil
}

func TestANodeWithSwappedLabelsIsLeftOut(t *testing.T) {
	first, dir := startingPack(t, "compact"), t.TempDir()
	app := &direct{nodes: map[string]*Node{}}
	for i, site := range sites(learn.Policy{}) {
		app.nodes[fmt.Sprint(i)] = node(site)
	}
	swapped := slices.Clone(everyone.Members[:50])
	for i := range swapped {
		swapped[i].Case = !swapped[i].Case
	}
	app.nodes["swapped"] = node(learn.NewSite(everyone.With(swapped), learn.Policy{}))
	o := Options{Start: dir, Result: filepath.Join(dir, "result"), Quorum: 3, Rounds: 10}
	if err := errors.Join(WriteStart(dir, first, learn.Plan{Seed: 1}), coordinate(t.Context(), app, o)); err != nil {
		t.Fatal(err)
	}
	if got := must(Finish(o.Result, first, "")).Cohort.Sites[0].Name; got != describeNodes(3) {
		t.Errorf("it was trained by %s:\n%s", got, strings.Join(app.lines, "\n"))
	}
}
