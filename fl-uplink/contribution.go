package uplink

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net/url"
	"time"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

var errWithdrawn = errors.New("its training data was withdrawn")

// A contribution is what a site does in one sum.
type contribution struct {
	Invitation
	session *session
	site    *learn.Site
	stop    context.CancelCauseFunc
	done    chan struct{}
	answer  answer
}

// An answer is kept in case a failed sum is tried again, which then costs
// neither energy nor privacy budget, and gives no second draw of the noise.
type answer struct {
	key    answerKey
	values []float64
	quorum int // that its noise is enough for
}

type answerKey struct {
	site *learn.Site
	task [sha256.Size]byte
	fold int
}

// join leaves the sum that the site is in, if it is no longer invited, and starts on the new one.
func (s *session) join(ctx context.Context, invitation Invitation) {
	previous := s.contribution
	if previous != nil {
		if previous.ID == invitation.ID {
			return
		}
		previous.stop(errGone)
	}
	if invitation.ID == "" {
		return
	}
	ctx, stop := context.WithCancelCause(ctx)
	invitation.Step = Line(invitation.Step)
	p := &contribution{Invitation: invitation, session: s, site: s.site(), stop: stop, done: make(chan struct{})}
	s.contribution = p
	s.workers.Go(func() {
		defer close(p.done)
		if previous != nil {
			<-previous.done
			p.answer = previous.answer
		}
		err := p.run(ctx)
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
		p.leave(err)
	})
}

// forgetWithdrawn stops using training data that the site no longer offers, and lets its memory go.
func (s *session) forgetWithdrawn() {
	if p := s.contribution; p != nil && p.site != s.site() {
		p.stop(errWithdrawn)
		s.contribution = &contribution{Invitation: p.Invitation, stop: p.stop, done: p.done}
	}
}

func (p *contribution) leave(err error) {
	s := p.session
	if errors.Is(err, errGone) || errors.Is(err, context.Canceled) {
		err = nil
	}
	if err != nil {
		cause := Line(err.Error())
		err = errors.New(cause)
		s.audit("left %s: %s", p.Step, cause)
		s.updatePoll(func(poll *Poll) { poll.Left, poll.Cause = p.ID, cause })
	}
	s.change(func(state *State) {
		if state.Step, state.Sharing = "", ""; state.Connected {
			state.Problem = err
		}
	})
}

func (p *contribution) path(last Phase) string {
	return "sums/" + url.PathEscape(p.ID) + "/" + string(last)
}

// run computes the answer before it sends keys, so a site that fails never enters the roster.
func (p *contribution) run(ctx context.Context) error {
	if p.site == nil {
		return errWithdrawn
	}
	if fewest := max(p.session.MinSites, secagg.MinSites); p.Quorum < fewest {
		return fmt.Errorf("its policy needs a sum over %d sites, and the quorum is %d", fewest, p.Quorum)
	}
	encoded, err := p.session.link.get(ctx, p.path("task"), MaxTask)
	if err != nil {
		return err
	}
	task, err := learn.DecodeTask(encoded)
	if err != nil {
		return err
	}
	task.Fold = p.Fold
	sharing, joules := task.Question.Describe(), 0.0
	p.session.change(func(state *State) { state.Step, state.Sharing = p.Step, sharing })
	if asked := (answerKey{p.site, sha256.Sum256(encoded), p.Fold}); asked != p.answer.key {
		p.answer = answer{}
		if p.answer.values, joules, err = p.compute(ctx, task); err != nil {
			return err
		}
		p.answer.key, p.answer.quorum = asked, p.Quorum
	}
	task.TopUp(p.answer.values, p.answer.quorum, p.Quorum)
	p.answer.quorum = min(p.answer.quorum, p.Quorum)
	if task.Noise != 0 {
		sharing += " with noise"
	}
	return p.share(ctx, sharing, joules)
}

func (p *contribution) compute(ctx context.Context, task *learn.Task) (values []float64, joules float64, err error) {
	// Time and energy would give the number of scans, so both are stretched by a secret factor.
	slowness := p.site.Slowness()
	if began := time.Now(); !p.session.Prompt {
		defer func() {
			select {
			case <-time.After(time.Duration((slowness - 1) * float64(time.Since(began)))):
			case <-ctx.Done():
			}
		}()
	}
	if meter := p.session.Meter; meter != nil {
		stop := meter()
		defer func() { joules = stop() * slowness / math.Sqrt2 }()
	}
	values, err = p.site.Answer(ctx, task, p.Quorum)
	return values, 0, err
}

// share puts the answer into the secure sum.
func (p *contribution) share(ctx context.Context, sharing string, joules float64) error {
	link := p.session.link
	secret, err := secagg.NewClient(p.Quorum)
	if err != nil {
		return err
	}
	var roster []secagg.Keys
	if err := link.exchange(ctx, p.path(PhaseKeys), Entry{secret.Keys(), joules}, &roster); err != nil {
		return err
	}
	sealed, err := secret.Share(roster)
	if err != nil {
		return err
	}
	var inbox [][]byte
	if err := link.exchange(ctx, p.path(PhaseShares), sealed, &inbox); err != nil {
		return err
	}
	masked, err := secret.Mask(inbox, p.answer.values)
	if err != nil {
		return err
	}
	// Audit first, so that nothing is sent without a record.
	p.session.audit("%s: shared %s, masked, in a sum of %d sites that opens only with %d or more",
		p.Step, sharing, len(roster), secagg.Threshold(len(roster), p.Quorum))
	var survivors []bool
	if err := link.exchange(ctx, p.path(PhaseMasked), masked, &survivors); err != nil {
		return err
	}
	shares, err := secret.Unmask(survivors)
	if err == nil {
		_, err = link.post(ctx, p.path(PhaseUnmask), shares)
	}
	return err
}
