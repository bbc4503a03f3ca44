package uplink

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
)

// handleOffer installs an offered release in the background, one release at a time.
func (s *session) handleOffer(ctx context.Context, offer Release) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.offer = offer; s.installing || offer.Number == 0 {
		return
	}
	s.installing = true
	s.workers.Go(func() {
		pause := newBackOff()
		for release, ok := s.nextOffer(); ok && ctx.Err() == nil; release, ok = s.nextOffer() {
			if !s.install(ctx, release) {
				sleep(ctx, pause.NextBackOff())
			}
		}
	})
}

func (s *session) nextOffer() (Release, bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	_, tried := s.poll.Tried[s.offer.Number]
	s.installing = s.offer.Number != 0 && !tried
	return s.offer, s.installing
}

// install installs or refuses a release. It returns false if it was cut off before it could do either.
func (s *session) install(ctx context.Context, r Release) bool {
	err := errors.New("this site installs nothing")
	if s.Install != nil {
		var data []byte
		if data, err = s.link.get(ctx, fmt.Sprint("releases/", r.Number), min(r.Size, MaxRelease)); err != nil {
			return false
		}
		if err = errors.New("it arrived damaged"); fmt.Sprintf("%x", sha256.Sum256(data)) == r.SHA256 {
			err = s.Install(ctx, r.Kind, data)
		}
	}
	refusal := ""
	switch {
	case err == nil:
		s.audit("installed %s %s, serial %d", r.Kind, r.Name, r.Serial)
	case ctx.Err() != nil:
		return false
	default:
		refusal = cmp.Or(Line(err.Error()), "refused")
		s.audit("refused %s %s, serial %d: %s", r.Kind, r.Name, r.Serial, refusal)
	}
	s.updatePoll(func(poll *Poll) { poll.Tried[r.Number] = refusal })
	return true
}
