package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
)

// followRollout prints how each site stands with a release.
func (h *home) followRollout(ctx context.Context, release uplink.Release, wait bool) error {
	now, live, err := h.federation(ctx)
	if err != nil {
		return err
	}
	if !wait {
		if !live {
			notify("`boldbox serve` is not running: the sites will get it once it is")
		}
		_, err := printRollout(now, release)
		return err
	}
	var awaited statusLine
	err = watch(ctx, func() (done bool, err error) {
		if now, err = h.console().Snapshot(ctx); err != nil {
			return false, err
		}
		pending := rolloutOf(now, release).Pending
		if len(pending) > 0 {
			awaited.print("still to get it: " + strings.Join(pending, ", "))
		}
		return len(pending) == 0, nil
	})
	if err != nil {
		return err
	}
	missed, err := printRollout(now, release)
	if err == nil && len(missed) > 0 {
		err = fmt.Errorf("it was not taken by %s", strings.Join(missed, ", "))
	}
	return err
}

func rolloutOf(now coordinator.Snapshot, release uplink.Release) coordinator.Rollout {
	if i := slices.IndexFunc(now.Releases, func(r coordinator.Rollout) bool { return r.SHA256 == release.SHA256 }); i >= 0 {
		return now.Releases[i]
	}
	return coordinator.Rollout{Release: release}
}

// printRollout returns the sites that will not run the release.
func printRollout(now coordinator.Snapshot, release uplink.Release) (missed []string, err error) {
	if len(now.Sites) == 0 {
		notify("no site is enrolled yet; each will get it when it joins")
	}
	rollout, table := rolloutOf(now, release), tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, site := range now.Sites {
		if site.Revoked {
			continue
		}
		words, ok := rolloutStatus(site, rollout)
		fmt.Fprintf(table, "%s\t%s\n", site.Name, printable(words))
		if !ok {
			missed = append(missed, site.Name)
		}
	}
	return missed, table.Flush()
}

func rolloutStatus(site coordinator.Site, r coordinator.Rollout) (words string, ok bool) {
	if i := slices.IndexFunc(r.Refused, func(d coordinator.DropOut) bool { return d.Site == site.Name }); i >= 0 {
		return "does not run it: " + r.Refused[i].Cause, false
	}
	switch {
	case slices.Contains(r.Taken, site.Name):
		// A device restarts into new firmware only when idle, which is too long to wait for.
		return "does not run it: it took the firmware, and has yet to restart or has fallen back", true
	case slices.Contains(r.Running, site.Name):
		return "has it", true
	case slices.Contains(r.Pending, site.Name):
		return "is still to get it (" + site.Presence() + ")", true
	case !r.Current:
		return "will get a later push instead", false
	case r.Kind == uplink.KindFirmware:
		return "does not need it", true
	}
	return "has a newer pack, and would need --rollback", false
}
