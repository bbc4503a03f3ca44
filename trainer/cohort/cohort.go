// Package cohort joins scans to their diagnoses, ready for training.
//
// Call [Load] with a folder of scans and a label table. It keeps each scan's
// connectivity and not its time series, and lists in [Cohort.Notes] all that it
// left out. A split must keep the members of one [Member.Group] together.
package cohort

import (
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack"
)

// SimulatedAtlas begins the name of every simulated atlas. The name travels in
// file names and packs, so simulated data stays recognisable.
const SimulatedAtlas = "simulated"

// A Subject is what is known of the person in one scan.
type Subject struct {
	ID     string  // as the label table has it; two sessions share one
	File   string  // relative to the folder of scans
	Site   string  // empty if unknown
	Case   bool    // or else a control
	Age    float64 // years, NaN if unknown
	Motion float64 // mean framewise displacement in mm, NaN if unknown
	Sex    string  // "male", "female" or empty
}

// A Member is one scan of a cohort.
type Member struct {
	Subject
	// Group is the same for all scans that may be of one person: the sessions
	// of a subject, and copies of a scan under other names.
	Group string
	// Connectivity is nil if the input was a finished feature Vector.
	Connectivity *connectome.Connectivity
	Vector       []float32
	Score        *Score // nil without [Options.Pack]
	TimePoints   int    // zero for a matrix or a vector
	// RepetitionTime is in seconds, and zero if unknown.
	RepetitionTime float64
}

// A Cohort is a set of labelled scans on one atlas.
type Cohort struct {
	Target modelpack.Target
	Atlas  *connectome.Atlas
	Method connectome.Method
	// Preparation is what all the members have in common.
	Preparation connectome.Preparation
	Members     []Member // sorted by ID, then file
	// Fingerprint names the recipe behind the members' vectors, if they say.
	Fingerprint string
	Simulated   bool
	// Notes lists everything unmatched, refused or copied, a line each.
	Notes []Note
	// Refused counts the scans that were unreadable or unsound.
	Refused int
}

// With returns a cohort like c, of those members.
func (c *Cohort) With(members []Member) *Cohort {
	part := *c
	part.Members = members
	return &part
}
