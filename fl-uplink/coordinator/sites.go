package coordinator

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/modelpack"
)

// A site is what the coordinator knows of a member. The exported fields outlast a restart.
type site struct {
	Member     `json:"-"`
	Status     uplink.Status
	Problem    string
	ProblemAt  time.Time `json:",omitzero"`
	Session    string    `json:",omitempty"` // of its last poll
	LastRun    string    `json:",omitempty"` // that it was asked into
	Joules     float64
	LastSeen   time.Time // to the minute, so that polls do not keep the disk busy
	Deliveries map[uint64]delivery

	online   bool
	lastPoll time.Time
	poll     uplink.Poll   // the latest
	held     *http.Request // the latest poll that waits
	failed   bool          // in the last sum that it was asked into
}

const sitesFile = "sites.json"

type storedSites struct {
	Format int
	Sites  map[string]*site
}

func (c *Coordinator) loadSites() error {
	data, err := os.ReadFile(c.path(sitesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	stored := storedSites{Sites: c.sites}
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil {
		err = checkFormat(stored.Format)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.path(sitesFile), err)
	}
	return nil
}

func (c *Coordinator) saveSites() {
	c.lock.Lock()
	data, err := json.Marshal(storedSites{stateFormat, c.sites})
	c.lock.Unlock()
	if err == nil && bytes.Equal(data, c.savedSites) {
		return
	}
	if err == nil {
		err = durable.Replace(c.path(sitesFile), data, 0o600)
	}
	if err == nil {
		c.savedSites = data
	}
	c.edit(func() { c.setProblem("the sites' status", err) })
}

// refresh follows the registry, which another process may have changed. The caller holds the lock.
func (c *Coordinator) refresh() error {
	data, err := c.readFile()
	state := c.state
	if err == nil && (state == nil || !bytes.Equal(data, c.stateJSON)) {
		state, err = c.parse(data)
	}
	if c.setProblem("the registry", err); err != nil || state == c.state {
		return err
	}
	c.stateJSON, c.state, c.current = data, state, state.current()
	for _, member := range state.Members {
		s := c.sites[member.Name]
		if s == nil {
			s = &site{Deliveries: map[uint64]delivery{}}
			c.sites[member.Name] = s
		}
		if member.Revoked {
			c.disconnect(s, "it was revoked")
		} else if s.Key != nil && !member.Key.Equal(s.Key) {
			c.disconnect(s, "its key was replaced")
			clear(s.Deliveries)
		}
		s.Member = member
	}
	c.wake()
	return nil
}

// identify returns the site that holds a key, as the registry stands at this moment.
func (c *Coordinator) identify(key ed25519.PublicKey) (*site, error) {
	if c.refresh() != nil {
		return nil, errors.New("it cannot read its registry")
	}
	who := "an unknown key"
	if i := slices.IndexFunc(c.state.Members, func(m Member) bool { return m.Key.Equal(key) }); i >= 0 {
		s := c.sites[c.state.Members[i].Name]
		if !s.Revoked {
			return s, nil
		}
		who = s.Name + ", which is revoked"
	}
	// Anyone can connect, so rejections are logged once a minute at most.
	if time.Since(c.lastRejection) > time.Minute {
		c.lastRejection = time.Now()
		c.log("turned away %s", who)
	}
	return nil, uplink.ErrShutOut
}

func (c *Coordinator) goOffline(s *site, cause string) {
	if s.online {
		s.online, s.held = false, nil
		c.sum.drop(s, cause)
		c.log("%s is offline: %s", s.Name, cause)
		c.wake()
	}
}

func (c *Coordinator) disconnect(s *site, cause string) {
	c.goOffline(s, cause)
	for conn, owner := range c.conns {
		if owner == s {
			conn.Close()
		}
	}
}

// monitor notices changes to the registry, and sites that have gone silent.
func (c *Coordinator) monitor(ctx context.Context) {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for ticks := 0; ; ticks++ {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		c.lock.Lock()
		_ = c.refresh() // it records its own errors
		for _, s := range c.sites {
			if s.online && time.Since(s.lastPoll) > 3*c.options.Heartbeat {
				c.disconnect(s, wentSilent)
			}
		}
		c.lock.Unlock()
		if ticks%10 == 0 {
			c.saveSites()
		}
	}
}

func (c *Coordinator) servePoll(w http.ResponseWriter, r *http.Request, s *site) error {
	var poll uplink.Poll
	err := uplink.Decode(r.Body, &poll)
	if err != nil {
		return err
	}
	c.edit(func() {
		// The site may have been revoked while its message was on the way.
		if _, err = c.identify(uplink.PeerKey(r.TLS)); err == nil {
			c.recordPoll(s, poll)
			if poll.Seen != nil {
				s.held = r
			}
		}
	})
	if err != nil {
		return err
	}
	var notice uplink.Notice
	c.within(r.Context(), c.options.Heartbeat, func() bool {
		notice = uplink.Notice{Sum: c.sum.invitation(s), Offer: c.offer(s)}
		if poll.WantsEnding {
			notice.Ending = c.ending(s)
		}
		return poll.Seen == nil || notice != *poll.Seen
	})
	if r.Context().Err() != nil {
		c.edit(func() {
			// A site that has come back is not taken offline by the end of its old connection.
			if s.held == r {
				c.goOffline(s, disconnected)
			}
		})
	}
	return reply(w, notice)
}

func (c *Coordinator) recordPoll(s *site, poll uplink.Poll) {
	if poll.Session != s.poll.Session {
		c.goOffline(s, restarted)
	} else if poll.Sequence <= s.poll.Sequence {
		return
	}
	if !s.online {
		c.log("%s is online", s.Name)
	}
	s.online, s.lastPoll, s.LastSeen, s.poll = true, time.Now(), time.Now().UTC().Truncate(time.Minute), poll
	s.Status = poll.Status
	s.Status.Firmware = uplink.Line(s.Status.Firmware)
	for i, pack := range s.Status.Packs {
		s.Status.Packs[i] = uplink.PackStatus{
			Name: uplink.Line(pack.Name), ID: uplink.Line(pack.ID), Atlas: uplink.Line(pack.Atlas),
			Target: modelpack.Target(uplink.Line(string(pack.Target))), Serial: pack.Serial, Simulated: pack.Simulated,
		}
	}
	if c.sum != nil && poll.Left == c.sum.ID {
		c.sum.drop(s, uplink.Line(poll.Cause))
	}
	c.clearMended(s)
	c.noteDeliveries(s)
}
