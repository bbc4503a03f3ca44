// Package flowernode makes a site a node of a Flower federation. Fill in a
// [Node] and call [Node.Run]. On the server's side, [WriteStart] and [Finish]
// lead from a pack to the example ServerApp and back.
package flowernode

import (
	"context"
	"errors"
	"fmt"
	"strings"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
)

// A site's budget, and the rounds of training that it is spread over, unless it chooses others.
const (
	DefaultEpsilon = 4
	DefaultRounds  = 10
)

// A Node answers a Flower server from one site's scans.
type Node struct {
	flower.Server
	// Site needs a ledger in its policy, unless NoNoise is set.
	Site    *learn.Site
	NoNoise bool
	// Rounds of training, and one of validation, use up the whole budget.
	Rounds int

	Changed func(uplink.State)
	// Audit is told of everything that is shared, before it leaves.
	Audit func(line string)

	spent error
}

// Terms says in a line what the server sees.
func Terms(noNoise bool) string {
	if noNoise {
		return "Flower's server sees the exact update, which can identify patients"
	}
	return "Flower's server sees this site's update, clipped and with noise"
}

// Run takes part until ctx ends, or returns why it cannot, such as [privacy.ErrSpent].
func (n *Node) Run(ctx context.Context) error {
	if n.NoNoise != (n.Site.Ledger() == nil) || !n.NoNoise && n.Rounds < 1 {
		return errors.New("a node needs either a privacy budget and its rounds, or leave to add no noise")
	}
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
	round := learn.Request{
		Template: request.Bytes["boldbox-task"], Weights: request.Weights, Replies: n.Rounds + 1,
		Round: max(int(request.Numbers["server-round"]), 1) - 1, Sites: int(request.Numbers["boldbox-nodes"]), Proximal: request.Numbers["proximal-mu"],
	}
	kind, _, _ := strings.Cut(request.Type, ".")
	if kind != "train" && kind != "evaluate" {
		return nil, fmt.Errorf("it answers train and evaluate, not %.20q", kind)
	} else if round.Template == nil {
		return nil, errors.New("the config has no boldbox-task, from `boldbox flower start`")
	}
	state := uplink.State{Connected: true, Step: "Flower's validation", Sharing: learn.AskMargins.Describe()}
	if kind == "train" {
		state.Step, state.Sharing = fmt.Sprint("Flower's round ", round.Round+1), learn.AskUpdate.Describe()
	}
	n.Changed(state)

	var (
		reply    flower.Reply
		examples int
		err      error
	)
	if kind == "train" {
		reply.Weights, examples, err = n.Site.Improve(ctx, round)
	} else {
		reply.Lists = map[string][]float64{}
		reply.Lists["margins"], examples, err = n.Site.CountMargins(ctx, round)
	}
	if errors.Is(err, privacy.ErrSpent) {
		n.spent = err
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
