// Package printout makes the printable report of a stick's results.
package printout

import (
	"time"

	"github.com/boldbox/boldbox/modelpack/batch"
)

// A Run is all that a report tells of.
type Run struct {
	Site string
	Rows []batch.Row
	// Duration and Joules are of reading and scoring the files. Joules is 0 if it was not measured.
	Duration time.Duration
	Joules   float64
}
