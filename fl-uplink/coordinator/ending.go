package coordinator

import (
	"slices"

	uplink "github.com/boldbox/boldbox/fl-uplink"
)

// ending tells a site how its last run ended. The cause of a failure may name other sites, so it is left out.
func (c *Coordinator) ending(s *site) uplink.Ending {
	i := slices.IndexFunc(c.runs, func(r *run) bool { return r.ID == s.LastRun })
	if i < 0 || c.activeRun() != nil { // a site that heard of an end might leave while the next run waits for it
		return uplink.Ending{}
	}
	switch r := c.runs[i]; r.State {
	case Finished:
		return uplink.Ending{Outcome: "run " + r.ID + " has finished", Pack: c.packAt(s, &r.Run)}
	case Failed:
		return uplink.Ending{Outcome: "run " + r.ID + " has failed", Pack: "no pack was made"}
	case Cancelled:
		return uplink.Ending{Outcome: "run " + r.ID + " was stopped by the coordinator", Pack: "no pack was made"}
	}
	return uplink.Ending{}
}

// packAt says what has become of a finished run's pack at a site.
func (c *Coordinator) packAt(s *site, r *Run) string {
	if r.PackID == "" {
		return "the run only tested a pack, and made no new one"
	}
	if runs(s.Status, uplink.Release{Kind: uplink.KindPack, ID: r.PackID}) {
		return "this site now runs the new pack, " + r.Name
	}
	same := func(release uplink.Release) bool { return release.ID == r.PackID }
	i := slices.IndexFunc(c.current, same)
	switch pushed := slices.ContainsFunc(c.state.Releases, same); {
	case !pushed && r.Push && r.heldBack() != "":
		return "the new pack did not test well enough, so it was not sent out"
	case !pushed:
		return "the coordinator has the new pack, and has not sent it out"
	case i < 0 || s.Status.Has(c.current[i]):
		return "the new pack has since been replaced by another"
	case s.blockedBy(c.current[i]) != "":
		return "this site did not take the new pack: " + s.blockedBy(c.current[i])
	}
	return "the new pack is on its way to this site"
}
