package uplink

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/boldbox/boldbox/fl-uplink/learn"
)

// A Client is a site's end of the uplink. Set its fields before the first call.
// All but the Enrolment are optional, and the functions may be called from several goroutines.
type Client struct {
	Enrolment
	// Proxy is an HTTP proxy's address: see [ParseProxy].
	Proxy string
	// MinSites is the fewest sites with whose answers this one's may be summed. Under 3 means 3.
	MinSites int
	// IdleTimeout is how long the link may be silent before it counts as dead. The default is a minute.
	IdleTimeout time.Duration

	// Report says what the site runs.
	Report func() Status
	// Install checks and installs a release. Its error is shown on the coordinator's dashboard.
	Install func(ctx context.Context, kind Kind, data []byte) error
	// Site returns nil while the site is not taking part.
	Site func() *learn.Site
	// Meter starts to measure the energy of an answer. 0 joules is "not measured".
	Meter func() (stop func() (joules float64))
	// Prompt sends each answer as soon as it is ready, which shows the site's size. It is for simulations.
	Prompt bool
	// Audit is told what is shared and installed, and never anything of a patient.
	Audit func(line string)
	// Changed is told each new State, in order.
	Changed func(State)

	once     sync.Once
	notified chan struct{}

	stateLock sync.Mutex
	state     State
}

// A State is what a site's link is doing, for its screen.
type State struct {
	Connected bool
	// Problem says why the site is not connected, or else why it left the last sum.
	Problem error
	// Step and Sharing are set during a sum, as "round 3 of 30" and "a model update".
	Step, Sharing string
	// Ending is set from the end of a run until the next begins.
	Ending Ending
}

// Notify tells the coordinator that Report or Site has changed. It never blocks.
func (c *Client) Notify() {
	select {
	case c.notifications() <- struct{}{}:
	default:
	}
}

func (c *Client) notifications() chan struct{} {
	c.once.Do(func() { c.notified = make(chan struct{}, 1) })
	return c.notified
}

// Check makes one round trip to the coordinator.
func (c *Client) Check(ctx context.Context) error {
	link, err := c.newLink()
	if err != nil {
		return err
	}
	defer link.transport.CloseIdleConnections()
	_, err = link.get(ctx, "ping", 0)
	return err
}

// Run keeps the site connected until ctx ends, and tells Changed of any trouble.
// It returns sooner only if the Enrolment or the Proxy is malformed.
func (c *Client) Run(ctx context.Context) {
	link, err := c.newLink()
	if err != nil {
		c.disconnected(err)
		return
	}
	s := &session{Client: c, link: link, poll: Poll{Session: rand.Text(), MinSites: c.MinSites, WantsEnding: true, Tried: map[uint64]string{}}}
	for pause := newBackOff(); ctx.Err() == nil; sleep(ctx, pause.NextBackOff()) {
		if err := s.pollLoop(ctx, pause.Reset); ctx.Err() == nil {
			c.disconnected(err)
		}
		link.transport.CloseIdleConnections()
		s.forgetWithdrawn()
	}
	s.workers.Wait()
	link.transport.CloseIdleConnections()
	c.change(func(state *State) { *state = State{} })
}

func newBackOff() *backoff.ExponentialBackOff {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 100*time.Millisecond, 20*time.Second
	return pause
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

func (c *Client) change(edit func(*State)) {
	c.stateLock.Lock()
	defer c.stateLock.Unlock()
	before := c.state
	// Each attempt fails with an error of its own, so states are compared as text.
	if edit(&c.state); fmt.Sprint(c.state) != fmt.Sprint(before) && c.Changed != nil {
		c.Changed(c.state)
	}
}

func (c *Client) disconnected(err error) {
	c.change(func(state *State) { state.Connected, state.Problem = false, err })
}

func (c *Client) audit(format string, args ...any) {
	if c.Audit != nil {
		c.Audit(Line(fmt.Sprintf(format, args...)))
	}
}

func (c *Client) site() *learn.Site {
	if c.Site == nil {
		return nil
	}
	return c.Site()
}

// A session is one call of Run.
type session struct {
	*Client
	link         *link
	workers      sync.WaitGroup
	contribution *contribution // to the latest sum

	lock       sync.Mutex
	poll       Poll
	offer      Release
	installing bool
}

// pollLoop acts on the coordinator's notices, until the link fails.
func (s *session) pollLoop(ctx context.Context, onSuccess func()) error {
	polling, stop := context.WithCancel(ctx)
	defer stop()
	notice, err := s.sendPoll(polling, s.nextPoll(nil))
	for err == nil {
		s.change(func(state *State) {
			if !state.Connected {
				state.Connected, state.Problem = true, nil
			}
			state.Ending = Ending{Line(notice.Ending.Outcome), Line(notice.Ending.Pack)}
		})
		s.join(ctx, notice.Sum)
		s.handleOffer(ctx, notice.Offer)
		if notice, err = s.await(polling, notice); err == nil {
			onSuccess()
		}
	}
	return err
}

// await waits for the next notice. A change of status is sent in a second
// request, because the coordinator takes a cancelled poll for a disconnection.
func (s *session) await(ctx context.Context, seen Notice) (Notice, error) {
	var notice Notice
	poll, done := s.nextPoll(&seen), make(chan error, 1)
	s.workers.Go(func() {
		var err error
		notice, err = s.sendPoll(ctx, poll)
		done <- err
	})
	for {
		select {
		case err := <-done:
			return notice, err
		case <-s.notifications():
			s.forgetWithdrawn()
			if _, err := s.sendPoll(ctx, s.nextPoll(nil)); err != nil {
				return Notice{}, err
			}
		}
	}
}

func (s *session) nextPoll(seen *Notice) Poll {
	s.lock.Lock()
	s.poll.Sequence++
	poll := s.poll
	poll.Tried, poll.Seen = maps.Clone(poll.Tried), seen
	s.lock.Unlock()
	if s.Report != nil {
		poll.Status = s.Report()
	}
	poll.Status.Ready = s.site() != nil
	return poll
}

func (s *session) sendPoll(ctx context.Context, poll Poll) (notice Notice, err error) {
	data, err := s.link.post(ctx, "poll", poll)
	if err == nil {
		err = Decode(bytes.NewReader(data), &notice)
	}
	return notice, err
}

// updatePoll changes what the polls say, and sends one.
func (s *session) updatePoll(edit func(*Poll)) {
	s.lock.Lock()
	defer s.lock.Unlock()
	edit(&s.poll)
	s.Notify()
}
