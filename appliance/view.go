package appliance

import (
	"cmp"
	"image"
	"slices"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// A frame is what the screen should show, but for the pictures of a scan.
type frame struct {
	display.State
	row *batch.Row // the scan whose page shows, or nil
}

// view returns what a screen of that size should show.
func (m machine) view(size image.Point) frame {
	states := m.states()
	at := m.place(newPager(states, size))
	s := frame{State: states[at.state]}
	s.Page, s.Selected = at.page, at.scan
	s.Selecting, s.Keyboard = m.chosen != nil, m.keyboard
	if at.open {
		s.row = m.sticks[at.state].scored[at.scan]
		s.Detail = describeScan(s.row)
		s.Detail.Time = s.row.Energy.Time()
		s.Detail.Stages, s.Run.ScanEnergy = describeStages(s.row), scanEnergy(s.row)
	}
	return s
}

func (m machine) place(pg pager) place {
	if m.chosen != nil && pg.holds(*m.chosen) {
		return *m.chosen
	}
	return pg.stop(m.step)
}

// states returns at least one. Those of the sticks come first, in their order.
func (m machine) states() []display.State {
	if m.noticeLeft > 0 {
		return []display.State{faulted(m.idle, pulledFault)}
	}
	if len(m.sticks) == 0 {
		return []display.State{m.idle}
	}
	// The screen cannot point at one stick of several, so all must be safe.
	base := m.idle
	base.SafeToRemove = true
	for _, v := range m.sticks {
		base.SafeToRemove = base.SafeToRemove && v.safeToRemove()
		if v.outcome != nil {
			base.Cohort = cmp.Or(base.Cohort, v.outcome.Cohort)
		}
	}
	states := make([]display.State, len(m.sticks))
	for i, v := range m.sticks {
		states[i] = v.state(base)
	}
	if base.Cohort.Scans > 0 && !slices.ContainsFunc(states, func(s display.State) bool { return s.Screen == display.TakingPart }) {
		base.Screen = display.TakingPart
		states = append(states, base)
	}
	return states
}

func (v stickState) state(s display.State) display.State {
	switch {
	case v.outcome == nil && v.silentTicks >= stallTime:
		return faulted(s, stalledFault)
	case v.unsaved != nil:
		s = v.results(s, v.unsaved)
		s.Run.Unfinished, s.Progress = true, v.progress
	case v.outcome == nil:
		s.Screen, s.Progress = display.Working, v.progress
	case v.outcome.fault() != nil:
		s.Notices = v.outcome.Notices()
		return faulted(s, *v.outcome.fault())
	case v.outcome.Cohort.Scans > 0 && len(v.run.Scans)+len(v.run.Refused)+len(v.outcome.Notices()) == 0:
		s.Screen = display.TakingPart
	default:
		s = v.results(s, v.outcome)
	}
	return s
}

func (v stickState) results(s display.State, o *Outcome) display.State {
	s.Screen, s.Run, s.Notices = display.Results, v.run, o.Notices()
	if len(v.packs) > 0 {
		s.Packs = v.packs
	}
	return s
}

func faulted(s display.State, fault display.Fault) display.State {
	s.Screen, s.Fault = display.Faulted, fault
	return s
}
