package learn

import (
	"cmp"
	"context"

	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// A Question is what a task asks of a site. There are no others: a task is data, never code.
type Question string

// The questions, in the order of a run.
const (
	AskCounts       Question = "counts" // in place of the next three, given a public pack
	AskReference    Question = "reference"
	AskProfile      Question = "profile"
	AskScale        Question = "scale"
	AskDisturbances Question = "disturbances"
	AskGradients    Question = "gradients" // in place of the next, for a network that is cross-validated
	AskUpdate       Question = "update"
	AskMargins      Question = "margins"
	// These two are a whole run under differential privacy.
	AskPrivateUpdate  Question = "private update"
	AskPrivateMargins Question = "private margins"
)

// A definition is all that differs between questions.
type definition struct {
	shares string // for [Question.Describe]
	// fill gives a task the fields that the question reads, and valid checks them.
	// Both are nil if the question needs no features.
	fill   func(*Run, *Task)
	valid  func(*Task) bool
	length func(*Task) int
	answer func(*Site, context.Context, *Task) ([]float64, error)
	// sensitivity is the most that one subject can change the answer by. It is nil if the question takes no noise.
	sensitivity func(*Task) float64
	// apply updates a run with the sum of the answers.
	apply func(*Run, *Task, []float64) error
}

var questions = map[Question]definition{
	AskCounts: {
		shares: "subject counts", answer: (*Site).counts, apply: (*Run).applyCounts,
		length: func(t *Task) int { return t.countsLength() },
	},
	AskReference: {
		shares: "subject counts and average correlations", answer: (*Site).reference, apply: (*Run).applyReference,
		length: func(t *Task) int { return t.countsLength() + t.edges() },
	},
	AskProfile: {
		shares: "averages of the features", answer: (*Site).profile, apply: (*Run).applyProfile,
		fill:   func(r *Run, t *Task) { t.Profile = r.Profile },
		length: func(t *Task) int { return profile.Length(t.Pass, t.edges()) },
		valid: func(t *Task) bool {
			return t.Profile != nil && (t.Pass == 0 || t.Pass == 1 && len(t.Profile.Features.Mean) == t.edges() ||
				t.Pass == 2 && t.Profile.Validate(t.edges()) == nil)
		},
	},
	AskScale: {
		shares: "averages of the features", answer: (*Site).scale, apply: (*Run).applyScale,
		fill:   func(r *Run, t *Task) { t.Input.Centre = r.Profile.Features.Mean },
		length: func(*Task) int { return 3 },
		valid:  func(t *Task) bool { return len(t.Input.Centre) == t.edges() },
	},
	AskDisturbances: {
		shares: "averages of disturbed features", answer: (*Site).disturbances, apply: (*Run).applyDisturbances,
		fill:   (*Run).fillSample,
		length: func(t *Task) int { return nuisance.Directions * t.edges() },
		valid:  func(t *Task) bool { return t.Sample > 0 && t.Sample <= nuisance.SampleSize },
	},
	AskGradients: {
		shares: "a model update", answer: (*Site).gradients, apply: (*Run).applyGradients,
		fill:   (*Run).fillNetwork,
		length: gradientsLength,
		valid:  func(t *Task) bool { return t.hasInput() && t.hasFolds() },
	},
	AskUpdate: {
		shares: "a model update", answer: (*Site).update, apply: (*Run).applyUpdate,
		fill: (*Run).fillNetwork, length: updateLength, sensitivity: updateSensitivity,
		valid: func(t *Task) bool {
			l := t.Local
			return t.hasInput() && l.Epochs >= 0 && l.Epochs <= MaxEpochs && l.Proximal >= 0 && (l.Epochs == 0 || l.BatchSize > 0 && l.Rate > 0)
		},
	},
	AskPack: packQuestion,
	AskMargins: {
		shares: "counts of validation results", answer: (*Site).margins, apply: (*Run).applyMargins,
		fill:        (*Run).fillNetwork,
		length:      func(t *Task) int { return 2 * t.Histogram.Bins },
		sensitivity: func(*Task) float64 { return 1 },
		valid: func(t *Task) bool {
			return t.hasInput() && t.Histogram.valid() &&
				(len(t.Folds) == 0 || t.hasFolds()) && (t.CaseShare == 0 || t.Noise == 0 && t.CaseShare > 0 && t.CaseShare < 1)
		},
	},
	AskPrivateUpdate: {
		shares: "a model update", answer: (*Site).privateDescent, apply: (*Run).applyPrivateUpdate,
		fill: (*Run).fillPrivateUpdate, length: privateUpdateLength, sensitivity: balancedSensitivity,
		valid: func(t *Task) bool { return t.Noise > 0 && t.hasInput() && t.Subspace.valid(t.Regions) },
	},
	AskPrivateMargins: {
		shares: "counts of validation results", answer: (*Site).privateMargins, apply: (*Run).applyPrivateMargins,
		fill: (*Run).fillPrivateMargins, sensitivity: balancedSensitivity,
		length: func(t *Task) int { return 2 * t.Histogram.Bins },
		valid:  func(t *Task) bool { return t.Noise > 0 && t.hasInput() && t.Histogram.valid() },
	},
}

// Describe says what a site shares by answering, for its screen and its audit log.
func (q Question) Describe() string { return cmp.Or(questions[q].shares, "nothing") }

// The answer to AskUpdate starts with these sums. Each subject's share of the
// change to the parameters and then to the ranges follows.
const (
	trainedCount = iota
	trainedLoss
	trainedRight
	heldCount
	heldLoss
	heldRight
	updateHeader
)

// These answer AskCounts. For AskReference, the correlations follow them.
const (
	scanCount = iota
	subjectCount
	caseCount
	femaleCount
	maleCount
	simulatedCount
	seriesCount // the scans whose length is known
	volumeCount
	rollStart
	referenceHeader = rollStart + rollLength
)

func (t *Task) countsLength() int {
	if t.Version == 0 {
		return seriesCount
	}
	return referenceHeader
}
