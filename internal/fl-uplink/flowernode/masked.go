package flowernode

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// A prompt opens one phase of a secure sum at one node. The reply is what
// [secagg.Client] returns in that phase, in CBOR.
type prompt struct {
	uplink.Invitation
	Phase uplink.Phase
	// Each phase has one of these, in order.
	Task      []byte        `cbor:",omitempty"`
	Roster    []secagg.Keys `cbor:",omitempty"`
	Inbox     [][]byte      `cbor:",omitempty"`
	Survivors []bool        `cbor:",omitempty"`
}

var decoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()

// A contribution is a node's part in its latest sum.
type contribution struct {
	uplink.Invitation
	task    [sha256.Size]byte
	sharing string
	values  []float64
	secret  *secagg.Client
	roster  int
}

func (n *Node) answerMasked(ctx context.Context, message []byte) ([]byte, error) {
	var p prompt
	if decoding.Unmarshal(message, &p) != nil {
		return nil, errors.New("the message of the masked sum is malformed")
	}
	reply, err := n.takePhase(ctx, p)
	if err != nil {
		return nil, err
	}
	return cbor.Marshal(reply)
}

func (n *Node) takePhase(ctx context.Context, p prompt) (any, error) {
	switch c := n.sum; {
	case p.Phase == uplink.PhaseKeys:
		return n.enter(ctx, p)
	case c == nil || c.ID != p.ID:
		return nil, errors.New("it has restarted since this sum began")
	case p.Phase == uplink.PhaseShares:
		c.roster = len(p.Roster)
		return c.secret.Share(p.Roster)
	case p.Phase == uplink.PhaseMasked:
		masked, err := c.secret.Mask(p.Inbox, c.values)
		if err == nil {
			n.Audit(fmt.Sprintf("%s: shared %s with %s, masked, in a sum of %d nodes that opens only with %d or more",
				c.Step, c.sharing, n.Address, c.roster, secagg.Threshold(c.roster, c.Quorum)))
		}
		return masked, err
	case p.Phase == uplink.PhaseUnmask:
		return c.secret.Unmask(p.Survivors)
	}
	return nil, fmt.Errorf("a sum has no phase %.20q", p.Phase)
}

// enter computes the answer before it gives keys, so a node that fails never enters the roster.
func (n *Node) enter(ctx context.Context, p prompt) (any, error) {
	if n.Site.Ledger() != nil {
		// Its owner was promised all of the noise, and a limit on what one run spends.
		return nil, errors.New("it has a privacy budget, and so takes part only in runs with masked=false")
	}
	if fewest := max(n.MinSites, secagg.MinSites); p.Quorum < fewest {
		return nil, fmt.Errorf("its policy needs a sum over %d nodes, and the quorum is %d", fewest, p.Quorum)
	}
	task, err := learn.DecodeTask(p.Task)
	if err != nil {
		return nil, err
	}
	task.Fold, p.Step = p.Fold, "Flower's "+uplink.Line(p.Step)
	c := &contribution{Invitation: p.Invitation, task: sha256.Sum256(p.Task), sharing: task.Question.Describe()}
	n.Changed(uplink.State{Connected: true, Step: c.Step, Sharing: c.sharing})
	if last := n.sum; last != nil && last.task == c.task && last.Quorum == c.Quorum && last.Fold == c.Fold {
		c.values = last.values // a sum that is tried again gets no second draw of any noise
	} else if c.values, err = n.Site.Answer(ctx, task, c.Quorum); err != nil {
		return nil, err
	}
	if c.secret, err = secagg.NewClient(c.Quorum); err != nil {
		return nil, err
	}
	n.sum = c
	return c.secret.Keys(), nil
}
