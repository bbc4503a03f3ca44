package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// Sums is a [learn.FoldSummer] over the sites of a serving coordinator.
type Sums struct {
	// Step names the next sum on the sites' screens. The default is its question.
	Step string
	// Last tells how the latest sum went, even if it failed.
	Last Step
	// Everyone raises each sum's quorum to all the sites that can be expected to answer.
	// Shares of noise are sized for the quorum, so any site beyond it adds more than is needed.
	Everyone bool

	c        *Coordinator
	quorum   int
	excluded []DropOut
}

// Sums returns a Summer whose sums each hold at least quorum sites, and never under 3.
func (c *Coordinator) Sums(quorum int) *Sums {
	return &Sums{c: c, quorum: max(quorum, secagg.MinSites)}
}

// least needs the coordinator's lock.
func (s *Sums) least() int {
	if !s.Everyone {
		return s.quorum
	}
	sound := soundSites(s.c.ready())
	quorum := len(sound)
	for willing(sound, quorum) < quorum {
		quorum--
	}
	return max(quorum, s.quorum)
}

// Quorum returns that of the latest sum, which a cautious site may have raised.
func (s *Sums) Quorum() int { return max(s.quorum, s.Last.Quorum) }

// A retryable error is a failure that may pass if the step is tried again.
type retryable struct{ error }

func (r retryable) Unwrap() error { return r.error }

// Sum waits until enough sites are ready, and then makes one attempt.
func (s *Sums) Sum(ctx context.Context, t *learn.Task) (total []float64, sites []string, err error) {
	c := s.c
	task, err := t.Encode()
	if err != nil {
		return nil, nil, err
	}
	if len(task) > uplink.MaxTask {
		return nil, nil, fmt.Errorf("the model is over the %d MiB that a site takes", uplink.MaxTask>>20)
	}
	select {
	case c.sumSlot <- struct{}{}:
		defer func() { <-c.sumSlot }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	m := &sum{ctx: ctx, task: task, asked: t, excluded: s.excluded, length: t.Length(), phase: uplink.PhaseKeys, participants: map[*site]*participant{}}
	m.ID, m.Step = rand.Text(), cmp.Or(s.Step, string(t.Question))
	defer c.edit(func() { c.sum, c.waiting = nil, "" })
	if !c.until(ctx, func() bool { return c.invite(m, s.least()) }) {
		return nil, nil, ctx.Err()
	}
	total, err = c.gather(m)
	c.edit(func() { s.Last, c.sum = m.close(err == nil), nil })
	if err != nil {
		return nil, nil, retryable{fmt.Errorf("%w%s", err, causes(s.Last.Dropped))}
	}
	return total, s.Last.Sites, nil
}

func causes(dropped []DropOut) (text string) {
	for _, d := range dropped {
		text += "; " + d.Site + ": " + d.Cause
	}
	return text
}

// A sum is one attempt at one task. The coordinator's lock guards what changes.
type sum struct {
	uplink.Invitation
	ctx      context.Context
	asked    *learn.Task
	excluded []DropOut
	task     []byte
	length   int
	began    time.Time

	participants map[*site]*participant
	phase        uplink.Phase // "" once the last has ended
	roster       []secagg.Keys
	server       *secagg.Server
	survivors    []bool

	sent, received atomic.Int64
	adding         sync.Mutex
	vector         []byte // the only masked vector in memory
}

// A participant is a site's state in one sum.
type participant struct {
	uplink.Entry
	index int // in the roster
	// begun and answered are the last phases in which the site began to send, and finished sending.
	begun, answered uplink.Phase
	out             bool
	cause           string
}

func (t *participant) summed() bool {
	return t.answered == uplink.PhaseMasked || t.answered == uplink.PhaseUnmask
}

func (c *Coordinator) ready() (ready []*site) {
	for _, s := range c.sites {
		if s.online && s.Status.Ready {
			ready = append(ready, s)
		}
	}
	return ready
}

// invite invites the ready sites into a sum, if there are enough.
func (c *Coordinator) invite(m *sum, quorum int) bool {
	ready := c.ready()
	m.Quorum = chooseQuorum(ready, quorum)
	if willing := willing(ready, m.Quorum); willing < m.Quorum {
		c.waiting = fmt.Sprintf("waiting for sites: %d of the %d needed are ready", willing, m.Quorum)
		if willing < len(ready) {
			c.waiting += fmt.Sprintf(", and the policy of %d more needs a larger sum", len(ready)-willing)
		}
		return false
	}
	active := c.activeRun()
	for _, s := range ready {
		if active != nil {
			s.LastRun = active.ID
		}
		if m.participants[s] = new(participant); s.poll.MinSites > m.Quorum {
			m.drop(s, fmt.Sprintf("its policy needs a sum over %d sites", s.poll.MinSites))
		}
		if i := slices.IndexFunc(m.excluded, func(d DropOut) bool { return d.Site == s.Name }); i >= 0 {
			m.drop(s, m.excluded[i].Cause)
		}
	}
	c.sum, c.waiting, m.began = m, "", time.Now()
	c.wake()
	return true
}

// chooseQuorum raises the quorum to suit the most cautious site that enough others can join.
// Sites that failed in the last sum count only if they are needed, since they could stall the run.
func chooseQuorum(ready []*site, least int) int {
	quorum := least
	for _, sites := range [][]*site{soundSites(ready), ready} {
		for _, strictest := range sites {
			if minimum := strictest.poll.MinSites; minimum > quorum && willing(sites, minimum) >= minimum {
				quorum = minimum
			}
		}
		if willing(ready, quorum) >= quorum {
			break
		}
	}
	return quorum
}

func soundSites(sites []*site) []*site {
	return slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return s.failed })
}

func willing(sites []*site, quorum int) int {
	return count(sites, func(s *site) bool { return s.poll.MinSites <= quorum })
}

func count(sites []*site, match func(*site) bool) (n int) {
	for _, s := range sites {
		if match(s) {
			n++
		}
	}
	return n
}

// invitation and drop also work when there is no sum.
func (m *sum) invitation(s *site) uplink.Invitation {
	if m == nil || m.participants[s] == nil || m.participants[s].out {
		return uplink.Invitation{}
	}
	invitation := m.Invitation
	invitation.Fold = m.asked.SiteFolds[s.Name]
	return invitation
}

func (m *sum) drop(s *site, cause string) {
	if m.invitation(s).ID != "" {
		m.participants[s].out, m.participants[s].cause = true, cause
	}
}

// gather takes a sum through its phases.
func (c *Coordinator) gather(m *sum) ([]float64, error) {
	if err := c.runPhase(m, m.Quorum, uplink.PhaseShares, m.makeRoster); err != nil {
		return nil, err
	}
	need := secagg.Threshold(len(m.roster), m.Quorum)
	if err := c.runPhase(m, need, uplink.PhaseMasked, func() error {
		_, err := m.server.Inbox(0)
		return err
	}); err != nil {
		return nil, err
	}
	if err := c.runPhase(m, need, uplink.PhaseUnmask, func() (err error) {
		// This comes before any site is asked to take the masks off.
		if err := m.asked.CheckFolds(m.summedSites(), m.Quorum); err != nil {
			return err
		}
		m.survivors, err = m.server.Survivors()
		return err
	}); err != nil {
		return nil, err
	}
	if err := c.runPhase(m, need, "", func() error { return nil }); err != nil {
		return nil, err
	}
	return m.server.Sum()
}

func (m *sum) summedSites() (names []string) {
	for s, t := range m.participants {
		if t.summed() {
			names = append(names, s.Name)
		}
	}
	return names
}

func (m *sum) makeRoster() (err error) {
	for _, t := range m.participants {
		if !t.out {
			t.index, m.roster = len(m.roster), append(m.roster, t.Keys)
		}
	}
	m.server, err = secagg.NewServer(m.roster, m.Quorum, m.length)
	return err
}

// runPhase waits for the phase to end, drops the sites that have not answered, and opens the next.
func (c *Coordinator) runPhase(m *sum, need int, next uplink.Phase, finish func() error) (err error) {
	c.awaitAnswers(m, need)
	if err := m.ctx.Err(); err != nil {
		return err
	}
	c.edit(func() {
		answered, _ := m.tally()
		for s, t := range m.participants {
			if t.answered != m.phase {
				m.drop(s, "it did not answer in time")
			}
		}
		if m.phase = ""; answered < need {
			err = fmt.Errorf("%w: %d answered, and the sum needs %d", secagg.ErrTooFew, answered, need)
		} else if err = finish(); err == nil {
			m.phase = next
		}
	})
	return err
}

// tally counts the answers that the sum can go on with, and the sites that have yet to answer.
func (m *sum) tally() (answered, awaited int) {
	for _, t := range m.participants {
		switch {
		case t.answered == m.phase && (!t.out || m.phase == uplink.PhaseUnmask):
			answered++
		case !t.out:
			awaited++
		}
	}
	return answered, awaited
}

func (c *Coordinator) awaitAnswers(m *sum, need int) {
	began, grace := time.Now(), c.options.Grace
	if m.phase == uplink.PhaseUnmask {
		grace = min(grace, time.Second) // more shares would not change the sum
	}
	ctx, cancel := context.WithTimeout(m.ctx, c.options.Deadline)
	defer cancel()
	answered, awaited := -1, -1
	moved := func() bool {
		wereAnswered, wereAwaited := answered, awaited
		answered, awaited = m.tally()
		return answered != wereAnswered || awaited != wereAwaited
	}
	for limit := c.options.Deadline; c.within(ctx, limit, moved) && awaited > 0; {
		// A sum that can no longer succeed waits too, so that the other sites can report their causes.
		if limit = c.options.Deadline; answered >= need || answered+awaited < need {
			limit = max(grace, 2*time.Since(began))
		}
	}
}

// close returns a sum's report, and records each site's energy and problem.
func (m *sum) close(succeeded bool) Step {
	step := Step{Name: m.Step, Quorum: m.Quorum, Seconds: time.Since(m.began).Seconds(), Sent: m.sent.Load(), Received: m.received.Load()}
	for s, t := range m.participants {
		s.Joules += t.Joules
		step.Joules += t.Joules
		dropped := t.out && (!succeeded || !t.summed())
		s.failed = dropped && s.poll.MinSites <= m.Quorum
		switch {
		case dropped:
			s.noteProblem(t.cause)
			step.Dropped = append(step.Dropped, DropOut{s.Name, t.cause})
		case succeeded:
			s.clearProblem()
			step.Sites = append(step.Sites, s.Name)
		}
	}
	slices.Sort(step.Sites)
	slices.SortFunc(step.Dropped, func(a, b DropOut) int { return strings.Compare(a.Site, b.Site) })
	return step
}
