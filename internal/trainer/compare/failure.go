package compare

import (
	"errors"

	"github.com/boldbox/boldbox/trainer"
)

// A cause is all that the tables say of a failure. They are made to be shared,
// and the error itself may name a subject or a file.
type cause int

const (
	noFailure cause = iota
	unreadable
	noCohort
	noFolds
	changed
	tooFew
	notFitted
)

func (c cause) String() string {
	return [...]string{
		noFailure:  "",
		unreadable: "a scan, the atlas or a table could not be read",
		noCohort:   "the scans and the label table do not make a cohort of two groups",
		noFolds:    "the cohort could not be split into these folds",
		changed:    "the inputs changed during the comparison",
		tooFew:     "a fold has too few subjects to train on",
		notFitted:  "the model could not be fitted",
	}[c]
}

// A failure is an error that knows its cause.
type failure struct {
	error
	cause cause
}

func (f failure) Unwrap() error { return f.error }

// because is nil if err is.
func because(c cause, err error) error {
	if err == nil {
		return nil
	}
	return failure{err, c}
}

func causeOf(err error) cause {
	f, known := errors.AsType[failure](err)
	switch {
	case err == nil:
		return noFailure
	case known:
		return f.cause
	case errors.Is(err, trainer.ErrTooFew):
		return tooFew
	}
	return notFitted
}
