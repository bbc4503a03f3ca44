package flowernode

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// sums makes secure sums over a Flower federation's nodes.
type sums struct {
	app    relay
	quorum int
	step   string
	// used holds the nodes whose answers the run has taken, and unsound those of them that have since failed a check.
	used, unsound map[string]bool
}

// Quorum makes sums a [learn.FoldSummer].
func (s *sums) Quorum() int { return s.quorum }

// A retryable error is a failure that may pass if the step is tried again.
type retryable struct{ error }

func (r retryable) Unwrap() error { return r.error }

// Sum waits for a quorum, and then makes one attempt.
func (s *sums) Sum(ctx context.Context, t *learn.Task) ([]float64, []string, error) {
	nodes, err := s.await(ctx, s.quorum)
	if err != nil {
		return nil, nil, err
	}
	nodes = slices.DeleteFunc(nodes, func(node string) bool { return s.unsound[node] })
	m := &sum{app: s.app, nodes: slices.Sorted(slices.Values(nodes)), Invitation: uplink.Invitation{ID: rand.Text(), Step: s.step, Quorum: s.quorum}}
	total, summed, err := m.gather(t)
	for _, node := range m.failedCheck {
		if s.used[node] {
			s.unsound[node] = true
		}
	}
	if m.broken != nil {
		return nil, nil, m.broken
	} else if err != nil {
		return nil, nil, retryable{fmt.Errorf("%w%s", err, m.causes)}
	}
	for _, node := range summed {
		s.used[node] = true
	}
	s.app.log(fmt.Sprintf("%s: summed over %d nodes%s", s.step, len(summed), m.causes))
	return total, summed, nil
}

// A sum is one attempt at one task.
type sum struct {
	uplink.Invitation
	app    relay
	nodes  []string // that are still in
	causes string   // of the others
	broken error    // the relay's

	failedCheck []string
}

// gather takes a sum through its phases.
func (m *sum) gather(t *learn.Task) (total []float64, summed []string, err error) {
	task, err := t.Encode()
	if err != nil {
		return nil, nil, err
	}
	var roster []secagg.Keys
	index := map[string]int{}
	runPhase(m, uplink.PhaseKeys, func(node string, p *prompt) { p.Task, p.Fold = task, t.SiteFolds[node] },
		func(node string, keys secagg.Keys) error {
			err := keys.Check(roster)
			if err == nil {
				index[node], roster = len(roster), append(roster, keys)
			}
			return err
		})
	server, err := secagg.NewServer(roster, m.Quorum, t.Length())
	if err != nil {
		return nil, nil, err
	}
	runPhase(m, uplink.PhaseShares, func(_ string, p *prompt) { p.Roster = roster },
		func(node string, sealed [][]byte) error { return server.AddShares(index[node], sealed) })
	if _, err := server.Inbox(0); err != nil {
		return nil, nil, err
	}
	runPhase(m, uplink.PhaseMasked, func(node string, p *prompt) { p.Inbox, _ = server.Inbox(index[node]) }, // it has just passed
		func(node string, masked []byte) error { return server.AddMasked(index[node], masked) })
	// These come before any node is asked to take the masks off.
	summed = slices.Clone(m.nodes)
	survivors, err := server.Survivors()
	if err := cmp.Or(err, t.CheckFolds(summed, m.Quorum)); err != nil {
		return nil, nil, err
	}
	runPhase(m, uplink.PhaseUnmask, func(_ string, p *prompt) { p.Survivors = survivors },
		func(node string, shares []secagg.Share) error { return server.AddUnmasking(index[node], shares) })
	total, err = server.Sum()
	return total, summed, err
}

// runPhase prompts the nodes that are still in, and drops those whose replies cannot be added.
func runPhase[Reply any](m *sum, phase uplink.Phase, fill func(node string, p *prompt), add func(node string, r Reply) error) {
	messages := map[string][]byte{}
	for _, node := range m.nodes {
		p := prompt{Invitation: m.Invitation, Phase: phase}
		fill(node, &p)
		messages[node], _ = cbor.Marshal(p) // plain data always encodes
	}
	d, err := m.app.exchange(messages)
	m.broken = cmp.Or(m.broken, err)
	m.nodes = slices.DeleteFunc(m.nodes, func(node string) bool {
		var value Reply
		var err error
		switch r, came := d.Replies[node]; {
		case !came:
			err = errors.New("it did not answer in time")
		case r.Error != "":
			if err = errors.New(r.Error); learn.FailedCheck(r.Error) {
				m.failedCheck = append(m.failedCheck, node)
			}
		case decoding.Unmarshal(r.Data, &value) != nil:
			err = errors.New("its reply is malformed")
		default:
			err = add(node, value)
		}
		if err != nil {
			m.causes += fmt.Sprintf("; node %s: %s", node, uplink.Line(err.Error()))
		}
		return err != nil
	})
}
