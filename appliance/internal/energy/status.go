package energy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/sensors"
)

// status returns the sensor's line of the ready screen. A weak supply matters
// more than the sensor, so it shows even without one.
func (m *Monitor) status(measuring bool, health soc.Health) display.Status {
	s := m.sensorStatus(measuring)
	if health.Now != 0 {
		s.Health, s.Text, s.Note = display.Failing, health.Now.String(), s.Text
	}
	return s
}

func (m *Monitor) sensorStatus(measuring bool) display.Status {
	switch {
	case errors.Is(m.sensorErr, sensors.ErrNoBus), errors.Is(m.sensorErr, sensors.ErrNoChip):
		return display.Status{Health: display.Absent, Text: cause(m.sensorErr)}
	case m.sensorErr != nil:
		return display.Status{Health: display.Failing, Text: m.sensorErr.Error()}
	case m.runErr != nil:
		return display.Status{Health: display.Failing, Text: cause(m.runErr), Note: "last run not measured"}
	}
	s := display.Status{Health: display.Healthy, Text: "measuring while idle"}
	packs, measured := m.Packs(), 0
	var discarded sensors.Discards
	for _, pack := range packs {
		f := m.measurements[pack]
		discarded = append(discarded, f.discarded...)
		if f.failure != nil {
			s.Health, s.Text = display.Failing, cause(f.failure)
		} else if f.energy != nil {
			measured++
		}
	}
	switch {
	case measured == 1 && len(packs) == 1:
		s.Text = fmt.Sprintf("%s a series", m.measurements[packs[0]].energy.Stages()[0].Total)
	case measured > 0 && measured == len(packs):
		s.Text = fmt.Sprintf("%d packs measured", measured)
	}
	switch {
	case len(discarded) > 0:
		s.Note, _, _ = strings.Cut(discarded.String(), ":")
	case measured > 0 && measuring:
		s.Note = "measuring more finely"
	case measured > 0:
		s.Note = "measured"
	}
	return s
}

// cause is an error in a few words. The log has all of it.
func cause(err error) string {
	for _, known := range []error{sensors.ErrNoBus, sensors.ErrNoChip, sensors.ErrReset, sensors.ErrSaturated, sensors.ErrThrottled} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	if errors.Is(err, sensors.ErrWiring) {
		return "no load seen; check the wiring"
	}
	return err.Error()
}
