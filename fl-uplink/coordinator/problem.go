package coordinator

import (
	"slices"
	"strings"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
)

// Why a site goes offline.
const (
	disconnected       = "it disconnected"
	restarted          = "it restarted"
	wentSilent         = "it went silent"
	tooManyConnections = "it opened too many connections"
)

// refusedPrefix begins the problem of a site that refused a release.
const refusedPrefix = "refused "

func (s *site) noteProblem(problem string) { s.Problem, s.ProblemAt = problem, time.Now().UTC() }

func (s *site) clearProblem() { s.Problem, s.ProblemAt = "", time.Time{} }

// clearMended forgets a problem that the site's latest poll shows to be over.
func (c *Coordinator) clearMended(s *site) {
	// A card also begins a new session when its training stick is pulled.
	mended := s.Session != "" && s.Session != s.poll.Session
	s.Session = s.poll.Session
	switch {
	case s.Problem == disconnected, s.Problem == restarted, s.Problem == wentSilent:
		mended = true
	case strings.HasPrefix(s.Problem, refusedPrefix):
		mended = !slices.ContainsFunc(c.current, func(r uplink.Release) bool {
			return s.Deliveries[r.Number].Refusal != "" && !s.Status.Has(r)
		})
	}
	if mended {
		s.clearProblem()
	}
}
