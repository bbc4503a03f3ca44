package modelpack

import "fmt"

// A Cohort says whom a pack was trained on. It holds nothing of any one subject.
type Cohort struct {
	Subjects int
	// Cases keeps the name that it was first stored under.
	Cases int `json:"Autism"`
	// Female and Male leave out those whose sex is unknown.
	Female, Male int
	// Ages and TimePoints are zero where unknown. Ages are in whole years.
	Ages, TimePoints Range
	// Usual is the median length of a scan.
	Usual     Length `json:",omitzero"`
	Sites     []Site
	Simulated bool
	// Approximate is set if the counts and ranges are blurred, as they are unless the cohort is public.
	Approximate bool `json:",omitempty"`
}

// A Length is that of a scan. Either part is zero if unknown.
type Length struct {
	TimePoints int
	Minutes    float64 `json:",omitempty"`
}

// A Range is inclusive.
type Range struct{ Min, Max int }

func (r Range) String() string {
	if r.Min == r.Max {
		return fmt.Sprint(r.Min)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

// A Site is one source of training scans.
type Site struct {
	Name     string
	Subjects int
}
