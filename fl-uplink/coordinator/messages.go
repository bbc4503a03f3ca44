package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/fxamacker/cbor/v2"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// findParticipant returns the sum that a request is about, if the site is still in it. The caller holds the lock.
func (c *Coordinator) findParticipant(r *http.Request, s *site) (*sum, *participant, error) {
	if c.sum.invitation(s).ID != r.PathValue("id") {
		return nil, nil, errGone
	}
	return c.sum, c.sum.participants[s], nil
}

// closeWithSum keeps a stalled transfer from outliving its sum.
func (m *sum) closeWithSum(r *http.Request) (stop func() bool) {
	return context.AfterFunc(m.ctx, func() { connOf(r).Close() })
}

func (c *Coordinator) serveTask(w http.ResponseWriter, r *http.Request, s *site) error {
	c.lock.Lock()
	m, _, err := c.findParticipant(r, s)
	c.lock.Unlock()
	if err != nil {
		return err
	}
	defer m.closeWithSum(r)()
	m.sent.Add(int64(len(m.task)))
	send(w, m.task)
	return nil
}

// serveMessage takes a site's one message of the present phase. A bad one drops the site from the sum.
func (c *Coordinator) serveMessage(_ http.ResponseWriter, r *http.Request, s *site) error {
	phase := uplink.Phase(r.PathValue("phase"))
	c.lock.Lock()
	m, t, err := c.findParticipant(r, s)
	if err == nil && (m.phase != phase || t.begun == phase) {
		err = errGone
	} else if err == nil {
		t.begun = phase
	}
	c.lock.Unlock()
	if err != nil {
		return err
	}
	// accept adds what has been read, unless the sum has moved on meanwhile.
	accept := func(add func() error) (err error) {
		c.edit(func() {
			if err = errGone; c.sum == m && m.phase == phase && !t.out {
				if err = add(); err == nil {
					t.answered = phase
					m.received.Add(max(r.ContentLength, 0))
				}
			}
		})
		return err
	}
	switch phase {
	case uplink.PhaseKeys:
		err = receive(r, accept, func(entry uplink.Entry) error { return m.addEntry(t, entry) })
	case uplink.PhaseShares:
		err = receive(r, accept, func(sealed [][]byte) error { return m.server.AddShares(t.index, sealed) })
	case uplink.PhaseMasked:
		err = c.receiveMasked(r, m, func(masked []byte) error {
			return accept(func() error { return m.server.AddMasked(t.index, masked) })
		})
	case uplink.PhaseUnmask:
		err = receive(r, accept, func(shares []secagg.Share) error { return m.server.AddUnmasking(t.index, shares) })
	}
	if err != nil && !errors.Is(err, errGone) {
		c.edit(func() { m.drop(s, uplink.Line(err.Error())) })
	}
	return err
}

func receive[Message any](r *http.Request, accept func(func() error) error, add func(Message) error) error {
	var message Message
	if err := uplink.Decode(r.Body, &message); err != nil {
		return err
	}
	return accept(func() error { return add(message) })
}

// addEntry refuses keys that would make the sum fail for everyone.
func (m *sum) addEntry(t *participant, entry uplink.Entry) error {
	var others []secagg.Keys
	for _, other := range m.participants {
		others = append(others, other.Keys)
	}
	if err := entry.Keys.Check(others); err != nil {
		return err
	}
	const maxJoules = 1e9
	if !(entry.Joules > 0 && entry.Joules < maxJoules) {
		entry.Joules = 0
	}
	t.Entry = entry
	return nil
}

// spool is the folder for masked vectors on their way in.
const spool = "incoming"

// receiveMasked lets a vector arrive on disk, and only then gives it the sum's one buffer.
// So memory does not grow with the sites, and a slow upload holds up no other.
func (c *Coordinator) receiveMasked(r *http.Request, m *sum, add func([]byte) error) error {
	size := secagg.MaskedSize(m.length)
	if r.ContentLength != int64(size) {
		return fmt.Errorf("its vector has the wrong shape: %d bytes, not %d", r.ContentLength, size)
	}
	file, err := os.CreateTemp(c.path(spool), "")
	if err != nil {
		return fmt.Errorf("the coordinator cannot store its vector: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	stop := m.closeWithSum(r)
	_, err = io.Copy(file, r.Body)
	if stop(); err != nil {
		return fmt.Errorf("its vector did not arrive: %w", err)
	}
	m.adding.Lock()
	defer m.adding.Unlock()
	if m.vector == nil {
		m.vector = make([]byte, size)
	}
	if _, err := file.ReadAt(m.vector, 0); err != nil {
		return err
	}
	return add(m.vector)
}

// serveOutcome waits for the end of the phase that a site has answered, and sends its outcome.
func (c *Coordinator) serveOutcome(w http.ResponseWriter, r *http.Request, s *site) (err error) {
	var m *sum
	var outcome any
	if !c.within(r.Context(), c.options.Heartbeat, func() bool {
		var t *participant
		if m, t, err = c.findParticipant(r, s); err == nil {
			outcome, err = m.outcome(t, uplink.Phase(r.PathValue("phase")))
		}
		return outcome != nil || err != nil
	}) {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if err != nil {
		return err
	}
	data, err := cbor.Marshal(outcome)
	if err == nil {
		m.sent.Add(int64(len(data)))
		send(w, data)
	}
	return err
}

// outcome is nil while the phase lasts.
func (m *sum) outcome(t *participant, phase uplink.Phase) (any, error) {
	switch {
	case t.answered != phase || m.phase == "":
		return nil, errGone
	case m.phase == phase:
		return nil, nil
	case phase == uplink.PhaseKeys:
		return m.roster, nil
	case phase == uplink.PhaseShares:
		return m.server.Inbox(t.index)
	}
	return m.survivors, nil
}
