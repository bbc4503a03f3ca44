// Package display draws the appliance's screen. Describe the moment in a State,
// ask Pages what pages it takes, and call Render for each picture. Package
// framebuffer puts the picture on a monitor.
package display

import (
	"image"
	"time"

	"github.com/boldbox/boldbox/modelpack"
)

// Screen says what the appliance is doing.
type Screen int

// The screens, and the part of State that each one reads besides Site, Version and Packs.
const (
	Starting   Screen = iota
	Ready             // Uplink, Sensor, Card
	Working           // Progress
	Results           // Run, Notices, Selected, Detail, SafeToRemove
	Faulted           // Fault, Notices, SafeToRemove
	TakingPart        // Cohort, Training, Uplink, SafeToRemove
)

// State is everything that the screen shows. Any text is safe in it, however long.
type State struct {
	Screen  Screen
	Site    string
	Version string
	Packs   []Pack

	Uplink, Sensor Status
	Card           Status // shown only when Failing
	Notices        []Notice
	Progress       Progress
	Run            Run
	Fault          Fault
	SafeToRemove   bool   // a stick is in, and unmounted
	Cohort         Cohort // with any scans, every screen says that the site is taking part
	Training       Training

	// Page counts from 0 and wraps around, so a timer can simply add to it.
	Page int
	// Selected indexes Run.Scans. With a Detail, that scan's own page replaces
	// the list. Without, its row is marked if Selecting.
	Selected  int
	Selecting bool
	Detail    *Detail
	Keyboard  bool // one is in use, so the keys are explained
}

// Cohort describes the scans with which a site takes part in training.
type Cohort struct {
	Target       modelpack.Target
	Scans, Cases int
	Atlas        string
	LeftOut      string // why some files are not among them
}

// Training is what a site does with its cohort, and on what terms.
type Training struct {
	Step, Sharing string // empty between runs
	Terms         string // how what is shared can be seen, such as "only as part of a sum"
	Budget        string // of differential privacy, if the site has one
	// Finding is what the site's own checks last found, and Fault whether it is bad.
	Finding string
	Fault   bool
	// Outcome and Pack say how the last run ended, and what became of its pack.
	Outcome, Pack string
	JustEnded     bool // the run was asking for the scans that are in now
}

// A Page says what is listed on it.
type Page struct {
	First, Scans      int // the scans on earlier pages, and on this one
	Refusals, Notices int
}

// Lists reports whether the scan with that index is on the page.
func (p Page) Lists(scan int) bool { return p.First <= scan && scan < p.First+p.Scans }

// Detail is what a scan's own page adds to its row. Any of it may be missing.
type Detail struct {
	Record       string    // how such a call fared on held-out scans
	TimePoints   int       // 0 if the file held no time series
	EmptyRegions int       // without signal
	Motion       []float32 // framewise displacement in millimetres; nil if not measured
	Regions      []Region  // the strongest first
	// The pictures go on a dark panel. PictureSizes gives their widths.
	Connectome, Brain image.Image
	Registration      image.Image   // of a raw scan; it takes the connectome's place
	Missing           string        // why there is no connectome
	Time              time.Duration // of this scan; 0 if only the run's mean is known
	Stages            []Stage       // empty if energy was not measured
}

// A Stage is the energy of one step of scoring, in words.
type Stage struct{ Name, Total, AboveIdle string }

// Region is a part of the brain that weighed in a result.
type Region struct {
	Name   string
	Weight float64 // from −1, towards the control group, to 1
}

// Energy is a measurement in joules. The zero value was not measured.
type Energy struct{ Joules, Uncertainty float64 }

// Pack describes an installed model pack.
type Pack struct {
	Name, Atlas   string
	Target        modelpack.Target
	Reads         modelpack.Input
	Preparation   string  // of its training scans, if known
	Unproven      bool    // not shown to beat chance
	Subjects      int     // in its training cohort
	Accuracy, AUC float64 // on held-out scans, 0 to 1; 0 if not measured
	Simulated     bool    // trained on simulated data
}

// Status is the condition of an optional part. The zero value reads as absent.
type Status struct {
	Health Health
	Text   string // a few words, such as "connected"
	Note   string // a few more, beside the part's name
}

// A Notice reports anything on a stick other than scans, such as a new pack.
type Notice struct {
	Health        Health
	Title, Detail string
}

// Health chooses the symbol beside a Status.
type Health int

// The conditions of an optional part.
const (
	Absent Health = iota
	Healthy
	Failing
)

// Progress is how far the work on a stick has come.
type Progress struct {
	Step        string // such as "Saving results"; "Scoring scans" if empty
	Done, Total int    // Total is 0 while unknown
	File        string
	TestPattern bool // shows instead, over the whole screen
}

// Run is the outcome of one stick.
type Run struct {
	Scans    []Scan
	Refused  []Refusal
	SavedTo  string // the folder on the stick; empty if nothing was saved
	NotSaved string // why not, such as "the stick is full"
	// Unfinished is set while the work on the stick goes on, as State.Progress says.
	Unfinished bool
	Duration   time.Duration
	Joules     float64 // of the whole run; 0 if not measured
	// ScanEnergy is what one scan costs.
	ScanEnergy Energy
	// NamePacks makes each row say which pack scored it.
	NamePacks bool
}

// files counts a scan once, however many targets it has results for.
func (r Run) files() int {
	n := len(r.Refused)
	for _, scan := range r.Scans {
		if !scan.Further {
			n++
		}
	}
	return n
}

// perScan is the mean time to read and score a file.
func (r Run) perScan() time.Duration { return r.Duration / time.Duration(r.files()) }

// Scan is one scored scan.
type Scan struct {
	Name string // the person's id, or else the file's path
	File string // the first run's
	Runs int
	// Minutes is the usable length, and MeanMotion is in millimetres. Each is 0 if unknown.
	Minutes, MeanMotion float64
	Target              modelpack.Target
	Probability         float64 // of belonging to the target's group
	Low, High           float64 // the inconclusive band of the pack that scored it
	Call                modelpack.Call
	NotValidated        bool   // the pack's record is not from scans that were prepared this way
	Further             bool   // an earlier Scan is of the same scan, for another target
	Note                string // a caution about the data, if any
	Pack                Pack   // that scored it
}

// Refusal is a file that was not scored.
type Refusal struct{ Name, Cause string }

// Fault is something that the user must put right.
type Fault struct {
	Title  string // what is wrong, in a few words
	Detail string // the cause
	Action string // what to do
}
