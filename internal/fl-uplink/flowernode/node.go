// Package flowernode makes a site a node of a Flower federation. Fill in a
// [Node] and call [Node.Run]. On the server's side, [WriteStart] and [Finish]
// lead from a pack to the example ServerApp and back, and [Coordinate] runs the masked sums.
package flowernode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
)

// A privacy budget is spread over this many runs of this many rounds, unless the site chooses otherwise.
const (
	DefaultRuns   = 2
	DefaultRounds = 10
)

// A Node answers a Flower server from one site's scans. It answers only masked,
// unless the Site has a privacy budget or NoNoise is set.
type Node struct {
	flower.Server
	Site *learn.Site
	// MinSites is the fewest nodes in a masked sum. Under 3 means 3.
	MinSites int
	// NoNoise lets the server have the site's plain update.
	NoNoise bool
	// A budget is spread over Runs, each of Rounds of training and one of validation. Zero Runs means one.
	Runs, Rounds int

	Changed func(uplink.State)
	// Audit is told of everything that is shared, before it leaves.
	Audit func(line string)

	spent error
	sum   *contribution
}

// Terms says in a line the most that the server sees.
func Terms(noNoise bool, epsilon float64) string {
	switch {
	case noNoise:
		return "Flower's server sees the exact update, which can identify patients"
	case epsilon > 0:
		return "Flower's server sees this site's update, clipped and with noise"
	}
	return "Flower's server sees only sums over three nodes or more"
}

// Run takes part until ctx ends, or returns why it cannot, such as [privacy.ErrSpent].
func (n *Node) Run(ctx context.Context) error {
	if n.Site.Ledger() != nil && (n.NoNoise || n.Rounds < 1) {
		return errors.New("a node with a privacy budget needs its rounds, and cannot send plain updates")
	}
	defer func() { n.sum = nil }()
	if err := n.checkBudget(); err != nil {
		return err
	}
	client := flower.Client{
		Server: n.Server, Answer: n.answer,
		Offline: func(err error) { n.Changed(uplink.State{Problem: err}) },
		Ready: func(last error) error {
			n.Changed(uplink.State{Connected: true, Problem: last})
			return n.checkBudget()
		},
	}
	return client.Run(ctx)
}

// checkBudget makes a node with no budget left leave before a strategy picks it.
func (n *Node) checkBudget() error {
	ledger := n.Site.Ledger()
	if ledger == nil || n.spent != nil {
		return n.spent
	}
	const rounding = 1 - 1e-6
	spent, err := ledger.Spent()
	if spent >= ledger.Budget.Epsilon*rounding {
		return fmt.Errorf("%w (%v)", privacy.ErrSpent, ledger.Budget)
	}
	return err
}

func (n *Node) answer(ctx context.Context, request *flower.Request) (*flower.Reply, error) {
	if message := request.Opaque(); message != nil {
		reply, err := n.answerMasked(ctx, message)
		return &flower.Reply{Opaque: reply}, err
	}
	if !n.NoNoise && n.Site.Ledger() == nil {
		return nil, errors.New("it answers only masked, and this run asks for its own update")
	}
	return n.answerAlone(ctx, request)
}

// runShare counts one Flower run's replies, in a file beside the ledger so that a restart does not forget them.
type runShare struct {
	Run     uint64
	Replies int
}

// checkShare refuses a run that has had its share of the budget. Call count for each reply.
func (n *Node) checkShare(run uint64) (count func() error, err error) {
	ledger := n.Site.Ledger()
	if ledger == nil || n.Runs <= 1 {
		return func() error { return nil }, nil
	}
	var share runShare
	path := ledger.Path + ".flower"
	if text, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) && (err != nil || json.Unmarshal(text, &share) != nil) {
		return nil, errors.New("the record of this run's share of the privacy budget is damaged")
	}
	if share.Run != run {
		share = runShare{Run: run}
	}
	if share.Replies++; share.Replies > n.Rounds+1 {
		return nil, fmt.Errorf("this run has had its share of the privacy budget: %d rounds and one validation", n.Rounds)
	}
	text, err := json.Marshal(share)
	return func() error { return durable.WriteFile(path, text) }, err
}

// answerAlone serves a stock strategy, which sees the site's own reply.
func (n *Node) answerAlone(ctx context.Context, request *flower.Request) (*flower.Reply, error) {
	round := learn.Request{
		Template: request.Bytes["boldbox-task"], Weights: request.Weights, Replies: max(n.Runs, 1) * (n.Rounds + 1),
		Round: max(int(request.Numbers["server-round"]), 1) - 1, Sites: int(request.Numbers["boldbox-nodes"]), Proximal: request.Numbers["proximal-mu"],
	}
	kind, _, _ := strings.Cut(request.Type, ".")
	if kind != "train" && kind != "evaluate" {
		return nil, fmt.Errorf("it answers train and evaluate, not %.20q", kind)
	} else if round.Template == nil {
		return nil, errors.New("the config has no boldbox-task, from `boldbox flower start`")
	}
	countReply, err := n.checkShare(request.Run)
	if err != nil {
		return nil, err
	}
	state := uplink.State{Connected: true, Step: "Flower's validation", Sharing: learn.AskMargins.Describe()}
	if kind == "train" {
		state.Step, state.Sharing = fmt.Sprint("Flower's round ", round.Round+1), learn.AskUpdate.Describe()
	}
	n.Changed(state)

	var (
		reply    flower.Reply
		examples int
	)
	if kind == "train" {
		reply.Weights, examples, err = n.Site.Improve(ctx, round)
	} else {
		reply.Lists = map[string][]float64{}
		reply.Lists["margins"], examples, err = n.Site.CountMargins(ctx, round)
	}
	if errors.Is(err, privacy.ErrSpent) {
		n.spent = err
	} else if err == nil {
		err = countReply()
	}
	if err != nil {
		return nil, err
	}
	// A strategy skips a round unless every node sends the same keys.
	reply.Counts = map[string]int{"num-examples": examples, "nodes": 1, "noised": 1, "simulated": 0}
	noise := "with noise"
	if n.NoNoise {
		reply.Counts["noised"], noise = 0, "without noise"
	}
	if n.Site.Simulated() {
		reply.Counts["simulated"] = 1
	}
	n.Audit(fmt.Sprintf("%s: shared %s with %s, %s", state.Step, state.Sharing, n.Address, noise))
	return &reply, nil
}
