package training

import (
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/fl-uplink/learn"
)

// A View is what the screen says of the link and of the training.
type View struct {
	Uplink   display.Status
	Training display.Training
}

// A Client is one link's access to the host's scans. Its methods suit the hooks of uplink.Client.
type Client struct {
	host   *Host
	notify func()
	view   View
}

// Join adds a client. notify is called whenever the site has come or gone.
func (h *Host) Join(notify func()) *Client {
	h.mu.Lock()
	defer h.mu.Unlock()
	client := &Client{host: h, notify: notify}
	h.clients = append(h.clients, client)
	return client
}

// Views tells of each change. It holds only the latest.
func (h *Host) Views() <-chan View { return h.views }

// Site returns nil while the clinic is not taking part.
func (s *Client) Site() *learn.Site {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	return s.host.site
}

// Meter marks the appliance as busy with a round, and measures the round until
// stop is called. It gives 0 without a sensor, or if other work overlapped it.
func (s *Client) Meter() (stop func() (joules float64)) {
	alone, release := s.host.Busy.Work()
	stopMeter := s.host.Meter()
	return func() float64 {
		defer release()
		if energy, err := stopMeter(); err == nil && alone() {
			return energy.Joules
		}
		return 0
	}
}

// Show puts the client's state on the screen, with the budget filled in. Of
// several clients, the screen shows one that is at work, or else one that is connected.
func (s *Client) Show(view View) {
	h := s.host
	budget := h.budget()
	h.mu.Lock()
	defer h.mu.Unlock()
	s.view, h.spent = view, budget
	h.publish()
}

// publish replaces the view that is waiting. The caller holds the lock.
func (h *Host) publish() {
	if len(h.clients) == 0 {
		return
	}
	shown := slices.MaxFunc(h.clients, func(a, b *Client) int { return a.view.rank() - b.view.rank() }).view
	shown.Training.Budget, shown.Training.Finding, shown.Training.Fault = h.spent, h.finding.Text, h.finding.Fault
	select {
	case <-h.views:
	default:
	}
	h.views <- shown
}

func (v View) rank() int {
	switch {
	case v.Training.Sharing != "":
		return 2
	case v.Uplink.Health == display.Healthy:
		return 1
	}
	return 0
}

func (h *Host) budget() string {
	if h.Ledger == nil {
		return ""
	}
	spent, err := h.Ledger.Spent()
	if err != nil {
		return "its record cannot be read, so nothing is shared"
	}
	return fmt.Sprintf("%.2f spent of ε = %g", spent, h.Ledger.Budget.Epsilon)
}
