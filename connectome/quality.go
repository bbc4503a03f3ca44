package connectome

import (
	"errors"
	"fmt"
	"strings"

	"github.com/boldbox/boldbox/kernel"
)

// Quality is what measuring a scan showed of it. Only Empty applies to a matrix.
type Quality struct {
	// TimePoints counts the volumes that were used.
	TimePoints int
	// Filled counts volumes that were left out as zeros or as copies of another,
	// and Unsteady those at the start that stood far out from the rest.
	Filled, Unsteady int
	// Empty counts the regions without signal.
	Empty int
	// Spikes counts the volumes that stand far out, and SpikeShare is their share of all the variance.
	Spikes     int
	SpikeShare float64
	// FastPower is the power of the fastest changes, as a share of white noise's.
	FastPower float64
}

// Real scans have a SpikeShare of 0.25 at most. The same spikes have more of a
// short scan, so they may always hold as much as spikeVolumes volumes do on average.
const maxSpikeShare, spikeVolumes = 1.0 / 3, 26

// Check refuses a scan that is not sound, whatever its atlas. It asks all that
// [CheckScan] does, of the volumes that were used.
func (c *Connectivity) Check() error {
	q := c.quality
	if q.TimePoints > 0 {
		if err := q.checkLength(); err != nil {
			return err
		}
	}
	return c.checkSignal()
}

// checkSignal is [Connectivity.Check] for a scan of any length.
func (c *Connectivity) checkSignal() error {
	q := c.quality
	if err := checkEmpty(q.Empty, c.regions); err != nil {
		return err
	}
	if q.TimePoints == 0 {
		return checkSpectrum(c.correlations, c.regions)
	}
	if q.SpikeShare > max(maxSpikeShare, spikeVolumes/float64(q.TimePoints)) {
		return fmt.Errorf("a few volumes swamp the rest: %d of %d hold %.0f%% of the variance, as after a jolt of the head or a scanner spike; censor them",
			q.Spikes, q.TimePoints, 100*q.SpikeShare)
	}
	return nil
}

// Quality returns what measuring the scan showed of it.
func (c *Connectivity) Quality() Quality { return c.quality }

func (q Quality) checkLength() error {
	if q.TimePoints >= MinTimePoints {
		return nil
	}
	cause := fmt.Sprintf("too few time points: %d, and at least %d are needed", q.TimePoints, MinTimePoints)
	return errors.New(strings.Join(append([]string{cause}, q.Notes()...), "; "))
}

// Notes says which volumes were left out, other than those without values.
func (q Quality) Notes() (notes []string) {
	if q.Unsteady > 0 {
		notes = append(notes, fmt.Sprintf("%s left out at the start, before the signal was steady", volumes(q.Unsteady)))
	}
	if q.Filled > 0 {
		notes = append(notes, fmt.Sprintf("%s left out as censored (zeros or copies)", volumes(q.Filled)))
	}
	return notes
}

func volumes(count int) string {
	if count == 1 {
		return "1 volume"
	}
	return fmt.Sprint(count, " volumes")
}

// fastPower measures a standardised series' fourth differences, which a low-pass
// filter all but removes. A sample of them is enough, and none spans a censored volume.
func (e *estimator) fastPower(series kernel.Matrix) float64 {
	const samples = 24
	weights := [...]float32{1, -4, 6, -4, 1}
	e.difference = resize(e.difference, series.Cols)
	var fast, all float64
	for t := 0; t+len(weights) <= series.Rows; t += max(series.Rows/samples, 1) {
		clear(e.difference)
		energy, whole := float32(0), true
		for i, weight := range weights {
			kernel.Axpy(e.difference, weight, series.Row(t+i))
			energy, whole = energy+weight*weight*e.energy[t+i], whole && e.energy[t+i] > 0
		}
		if whole {
			fast, all = fast+float64(kernel.Dot(e.difference, e.difference)), all+float64(energy)
		}
	}
	if all == 0 {
		return 0
	}
	return fast / all
}
