package coordinator

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/modelpack"
)

// Describe returns the release of a signed pack. For a roll-back to it, set Serial and RollBack.
func Describe(pack *modelpack.Pack) uplink.Release {
	return uplink.Release{Kind: uplink.KindPack, Name: pack.Name, ID: pack.ID(), Atlas: pack.Atlas.Name, Target: pack.Target, Serial: pack.Serial}
}

// Push makes a signed file the newest release for its target and atlas, or the newest
// firmware. To push the same file again offers it afresh to sites that refused it.
func (r *Registry) Push(release uplink.Release, data []byte) (uplink.Release, error) {
	switch {
	case release.Kind != uplink.KindPack && release.Kind != uplink.KindFirmware:
		return release, errors.New("a release is a pack or firmware")
	case len(data) == 0 || len(data) > uplink.MaxRelease:
		return release, fmt.Errorf("a release holds from 1 byte to %d MiB", uplink.MaxRelease>>20)
	}
	release.Size, release.SHA256 = len(data), fmt.Sprintf("%x", sha256.Sum256(data))
	err := r.update(func(state *registryState) (string, error) {
		release.Number = 1
		for _, earlier := range state.Releases {
			if release.Replaces(earlier) && earlier.Serial >= release.Serial && earlier.SHA256 != release.SHA256 {
				return "", fmt.Errorf("%s has serial %d and is no newer than %s, which was pushed with serial %d", release.Name, release.Serial, earlier.Name, earlier.Serial)
			}
			release.Number = earlier.Number + 1
		}
		state.Releases = append(slices.DeleteFunc(state.Releases, func(earlier uplink.Release) bool { return earlier.SHA256 == release.SHA256 }), release)
		return "pushed " + title(release), r.store(release, data)
	})
	return release, err
}

// store leaves a sound copy alone: a site may be fetching it, and Windows cannot replace an open file.
func (r *Registry) store(release uplink.Release, data []byte) error {
	if kept, err := r.Content(release); err == nil && bytes.Equal(kept, data) {
		return nil
	}
	return durable.WriteFile(r.path("releases", release.SHA256), data)
}

// Releases returns all that have been pushed, oldest first.
func (r *Registry) Releases() ([]uplink.Release, error) {
	state, err := r.read()
	return state.Releases, err
}

// Content returns the file that was pushed as a release.
func (r *Registry) Content(release uplink.Release) ([]byte, error) {
	return os.ReadFile(r.path("releases", release.SHA256))
}

func title(r uplink.Release) string {
	kind := string(r.Kind)
	if r.RollBack {
		kind = "a roll-back to"
	}
	return uplink.Line(fmt.Sprintf("%s %s, serial %d", kind, r.Name, r.Serial))
}

// current returns the releases that nothing has replaced. Packs come first, since firmware restarts a site.
func (state *registryState) current() (releases []uplink.Release) {
	for _, release := range state.Releases {
		releases = append(slices.DeleteFunc(releases, release.Replaces), release)
	}
	slices.SortStableFunc(releases, func(a, b uplink.Release) int { return strings.Compare(string(b.Kind), string(a.Kind)) })
	return releases
}

// A delivery is how a release has fared at one site.
type delivery struct {
	Fetched   int
	Installed bool
	Refusal   string
}

// maxFetches ends the loop in which a release crashes a site before it can say so.
const maxFetches = 3

// awaitsRestart reports whether a site has written firmware, which it runs only after a restart.
func (s *site) awaitsRestart(r uplink.Release) bool {
	d := s.Deliveries[r.Number]
	return r.Kind == uplink.KindFirmware && d.Installed && d.Refusal == ""
}

// blockedBy says why a site will not get a release that it lacks.
func (s *site) blockedBy(r uplink.Release) string {
	d := s.Deliveries[r.Number]
	switch {
	case d.Refusal != "":
		return d.Refusal
	case d.Fetched >= maxFetches:
		return fmt.Sprintf("it has fetched this %d times, and does not run it", d.Fetched)
	}
	return ""
}

func (c *Coordinator) offer(s *site) uplink.Release {
	for _, release := range c.current {
		if _, tried := s.poll.Tried[release.Number]; !tried && !s.Status.Has(release) && !s.awaitsRestart(release) && s.blockedBy(release) == "" {
			return release
		}
	}
	return uplink.Release{}
}

// noteDeliveries takes in what a site's latest poll says of the current releases.
func (c *Coordinator) noteDeliveries(s *site) {
	deliveries := map[uint64]delivery{}
	for _, release := range c.current {
		d := s.Deliveries[release.Number]
		has := s.Status.Has(release)
		refusal, tried := s.poll.Tried[release.Number]
		switch refusal = uplink.Line(refusal); {
		case refusal != "" && d.Refusal == "":
			d.Refusal = refusal
			s.noteProblem(refusedPrefix + title(release) + ": " + refusal)
			c.log("%s %s", s.Name, s.Problem)
		case refusal == "" && !d.Installed && (tried || has && d.Fetched > 0):
			d.Installed = true
			c.log("%s installed %s", s.Name, title(release))
		}
		if has {
			d.Fetched = 0
		}
		deliveries[release.Number] = d
	}
	s.Deliveries = deliveries
}

func (c *Coordinator) serveRelease(w http.ResponseWriter, r *http.Request, s *site) error {
	c.lock.Lock()
	current := c.current
	c.lock.Unlock()
	i := slices.IndexFunc(current, func(release uplink.Release) bool {
		return strconv.FormatUint(release.Number, 10) == r.PathValue("number")
	})
	if i < 0 {
		return errGone
	}
	file, err := os.Open(c.path("releases", current[i].SHA256))
	c.edit(func() { c.setProblem(title(current[i]), err) })
	if err != nil {
		return errors.New("it cannot read its copy of the release")
	}
	defer file.Close()
	http.ServeContent(w, r, "", time.Time{}, file)
	if http.NewResponseController(w).Flush() == nil {
		c.edit(func() {
			if !s.Status.Has(current[i]) {
				d := s.Deliveries[current[i].Number]
				d.Fetched++
				s.Deliveries[current[i].Number] = d
			}
		})
	}
	return nil
}
