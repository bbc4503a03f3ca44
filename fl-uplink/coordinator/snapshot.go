package coordinator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boldbox/boldbox/connectome"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

// A Snapshot is the whole federation at one moment, as plain data that is only to be read. Its lists are oldest first.
type Snapshot struct {
	Sites    []Site
	Releases []Rollout
	Runs     []Run
	// Audit is the end of the audit log.
	Audit []string
	// Security holds the enrolments, revocations, pushes and rejections of the whole log.
	Security []Event
	// Problems are the coordinator's own, such as a full disk.
	Problems []string
}

// A Site is a member, and what it last said of itself.
type Site struct {
	Member
	uplink.Status
	Online bool
	// LastSeen is to the minute, and zero if the site has never connected.
	LastSeen time.Time
	// Problem is why it last dropped out or refused a release, until that is mended or it is next in a sum.
	Problem string
	// ProblemAt is zero for a problem that an earlier version stored.
	ProblemAt time.Time
	// Joules is the measured energy of all its answers, or 0 if it has no meter.
	Joules float64
}

// Presence is "online", "offline" or "revoked".
func (s Site) Presence() string {
	switch {
	case s.Revoked:
		return "revoked"
	case s.Online:
		return "online"
	}
	return "offline"
}

// YetToJoin reports whether the site has not connected since it was given its key.
func (s Site) YetToJoin() bool {
	return !s.Online && !s.Revoked && (s.LastSeen.IsZero() || s.LastSeen.Before(s.Enrolled.Truncate(time.Minute)))
}

// TakingPart reports whether the site would be asked into a sum now.
func (s Site) TakingPart() bool { return s.Online && s.Ready && !s.Revoked }

// A Rollout is a release and who has it. Revoked sites are left out.
type Rollout struct {
	uplink.Release
	// Current means that nothing has replaced it. Only then are sites Pending, Taken or Refused.
	Current bool
	// Simulated is set for a pack that was trained on simulated data.
	Simulated bool
	// Running are the sites that run this very pack or firmware.
	Running []string
	Pending []string
	// Taken are the sites that took this firmware, and have yet to restart or have fallen back.
	Taken   []string
	Refused []DropOut
}

// A RunState says how a run stands.
type RunState string

// The states of a run.
const (
	Running   RunState = "running"
	Waiting   RunState = "waiting" // for sites, or to try again: see Run.Problem
	Finished  RunState = "finished"
	Failed    RunState = "failed"
	Cancelled RunState = "cancelled"
)

// Ended reports whether the run will go no further.
func (s RunState) Ended() bool { return s != Running && s != Waiting }

// A Run reports one federated training.
type Run struct {
	ID, Name, Model, Atlas string
	Target                 modelpack.Target `json:",omitempty"`
	// Privacy describes the budget, if there is one.
	Privacy string
	RunOptions
	State RunState
	// Problem says what the run is waiting for, or why it failed.
	Problem        string
	Started, Ended time.Time

	// Steps are those finished, of Total. Next names the current one, and Awaited the sites that it waits for.
	Steps   []Step
	Total   int
	Next    string
	Awaited []string

	Curve  []trainer.Epoch
	Record modelpack.Record
	PackID string
	// Simulated is set if the run used simulated scans, or validated a simulated pack.
	Simulated bool `json:",omitempty"`

	// Excluded are the sites that failed a check late. The run began again without them, and Steps are those since.
	Excluded   []DropOut        `json:",omitempty"`
	Comparison learn.Comparison `json:",omitzero"`
	// Preparation is what the sites' scans must agree with.
	Preparation connectome.Preparation `json:",omitzero"`
	// Counts are the results of a run that validates a pack.
	Counts learn.PackCounts `json:",omitempty"`
}

// A Step reports one sum.
type Step struct {
	Name    string
	Quorum  int
	Sites   []string
	Dropped []DropOut
	// Retries counts the failed attempts before it. The figures below leave them out.
	Retries int
	Seconds float64
	// Sent and Received are the bytes of the coordinator's messages, over all sites.
	Sent, Received int64
	// Joules adds up the sites that have a meter.
	Joules float64
}

// A DropOut is a site that declined or failed, and the cause.
type DropOut struct{ Site, Cause string }

// Snapshot returns how everything stands.
func (c *Coordinator) Snapshot() (now Snapshot) {
	audit, err := c.recentAudit()
	security, securityErr := c.security.read(c.path(auditFile))
	c.inspectPacks()
	c.lock.Lock()
	defer c.lock.Unlock()
	c.setProblem("reading the audit log", cmp.Or(err, securityErr))
	_ = c.refresh() // it records its own errors
	now.Audit, now.Security, now.Problems = audit, security, slices.Sorted(maps.Values(c.problems))
	for _, member := range c.state.Members {
		s := c.sites[member.Name]
		now.Sites = append(now.Sites, Site{member, s.Status, s.online, s.LastSeen, s.Problem, s.ProblemAt, s.Joules})
	}
	for _, release := range c.state.Releases {
		now.Releases = append(now.Releases, c.rollout(release))
	}
	for _, r := range c.runs {
		now.Runs = append(now.Runs, c.liveRun(r.Run))
	}
	c.markSimulated(&now)
	return now
}

func (c *Coordinator) rollout(release uplink.Release) Rollout {
	r := Rollout{Release: release, Current: slices.Contains(c.current, release)}
	for _, member := range c.state.Members {
		switch s := c.sites[member.Name]; {
		case s.Revoked:
		case runs(s.Status, release):
			r.Running = append(r.Running, s.Name)
		case !r.Current || s.Status.Has(release):
		case s.awaitsRestart(release):
			r.Taken = append(r.Taken, s.Name)
		case s.blockedBy(release) != "":
			r.Refused = append(r.Refused, DropOut{s.Name, s.blockedBy(release)})
		default:
			r.Pending = append(r.Pending, s.Name)
		}
	}
	return r
}

func runs(status uplink.Status, release uplink.Release) bool {
	if release.Kind == uplink.KindFirmware {
		return status.FirmwareSerial == release.Serial
	}
	return slices.ContainsFunc(status.Packs, func(p uplink.PackStatus) bool { return p.ID == release.ID })
}

// liveRun adds what is happening at this moment.
func (c *Coordinator) liveRun(r Run) Run {
	switch {
	case r.State.Ended():
	case c.sum != nil:
		for s, t := range c.sum.participants {
			if !t.out && t.answered != c.sum.phase && c.sum.phase != "" {
				r.Awaited = append(r.Awaited, s.Name)
			}
		}
		slices.Sort(r.Awaited)
	case c.waiting != "" || r.Problem != "":
		r.State, r.Problem = Waiting, strings.Trim(c.waiting+"; "+r.Problem, "; ")
	}
	return r
}

// AwaitSites returns once that many sites are online and ready to train.
func (c *Coordinator) AwaitSites(ctx context.Context, sites int) error {
	c.until(ctx, func() bool { return len(c.ready()) >= sites })
	return ctx.Err()
}
