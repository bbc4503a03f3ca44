package appliance

import (
	"image"

	"github.com/boldbox/boldbox/display"
)

// view returns what a screen of that size should show. Several sticks take
// turns, so that one which hangs does not hide another's results.
func (m machine) view(size image.Point) display.State {
	states := m.states()
	pages, total := make([]int, len(states)), 0
	for i, s := range states {
		pages[i] = display.Pages(s, size)
		total += pages[i]
	}
	i, page := 0, (m.page%total+total)%total
	for ; page >= pages[i]; i++ {
		page -= pages[i]
	}
	states[i].Page = page
	return states[i]
}

// states returns at least one.
func (m machine) states() []display.State {
	if m.noticeLeft > 0 {
		return []display.State{faulted(m.idle, pulledFault)}
	}
	if len(m.visits) == 0 {
		return []display.State{m.idle}
	}
	// The screen cannot point at one stick of several, so all must be safe.
	base := m.idle
	base.SafeToRemove = true
	for _, v := range m.visits {
		base.SafeToRemove = base.SafeToRemove && v.safeToRemove()
	}
	states := make([]display.State, len(m.visits))
	for i, v := range m.visits {
		states[i] = v.state(base)
	}
	return states
}

func (v visit) state(s display.State) display.State {
	switch {
	case v.outcome == nil && v.silence >= stallTime:
		return faulted(s, stalledFault)
	case v.outcome == nil:
		s.Screen, s.Progress = display.Working, v.progress
	case v.outcome.Fault != nil:
		return faulted(s, *v.outcome.Fault)
	default:
		s.Screen, s.Run = display.Results, v.outcome.Run
	}
	return s
}

func faulted(s display.State, fault display.Fault) display.State {
	s.Screen, s.Fault = display.Faulted, fault
	return s
}
