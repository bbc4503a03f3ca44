package coordinator

import (
	"slices"
	"strings"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// inspectPacks opens each stored pack once, to learn whether it is simulated. That is slow, so it does not hold the lock.
func (c *Coordinator) inspectPacks() {
	if c.options.Decode == nil {
		return
	}
	files := map[string]func() ([]byte, error){}
	c.lock.Lock()
	_ = c.refresh() // it records its own errors
	for _, r := range c.runs {
		files[r.PackID] = func() ([]byte, error) { return c.Pack(r.ID) }
	}
	for _, release := range c.state.Releases {
		files[release.ID] = func() ([]byte, error) { return c.Content(release) }
	}
	c.lock.Unlock()
	for id, read := range files {
		if _, known := c.simulated.Load(id); known || id == "" {
			continue
		}
		if data, err := read(); err == nil {
			pack, err := c.options.Decode(data)
			c.simulated.Store(id, err == nil && pack.Cohort.Simulated)
		}
	}
}

// markSimulated also covers the runs that an earlier version stored, and the packs of sites that run one.
func (c *Coordinator) markSimulated(now *Snapshot) {
	simulated := func(id, atlas string) bool {
		found, _ := c.simulated.Load(id)
		return found == true || strings.HasPrefix(atlas, cohort.SimulatedAtlas)
	}
	for i, r := range now.Runs {
		now.Runs[i].Simulated = r.Simulated || simulated(r.PackID, r.Atlas)
	}
	for i, r := range now.Releases {
		now.Releases[i].Simulated = r.Kind == uplink.KindPack && simulated(r.ID, r.Atlas)
	}
	for i := range now.Sites {
		packs := slices.Clone(now.Sites[i].Packs)
		for j, p := range packs {
			packs[j].Simulated = p.Simulated || simulated(p.ID, p.Atlas)
		}
		now.Sites[i].Packs = packs
	}
}
