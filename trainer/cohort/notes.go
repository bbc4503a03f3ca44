package cohort

import (
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/shortlist"
)

// A Note is a line about input that could not be used as it was.
type Note struct {
	Text string // may name files and subjects
	// Cause names neither, so a shared report can give it, with the Count of cases.
	Cause   string
	Count   int
	LeftOut bool
}

func (l *loader) remark(format string, args ...any) {
	l.Cohort.Notes = append(l.Cohort.Notes, Note{Text: fmt.Sprintf(format, args...), Cause: "other remarks on the input", Count: 1})
}

func (l *loader) leaveOut(cause string, count int, format string, args ...any) {
	l.Cohort.Notes = append(l.Cohort.Notes, Note{Text: fmt.Sprintf(format, args...), Cause: "left out, " + cause, Count: count, LeftOut: true})
}

// leaveOutAll counts a list that has one cause, and names its first few.
func (l *loader) leaveOutAll(cause string, names []string) {
	if len(names) > 0 {
		l.leaveOut(cause, len(names), "left out, %s (%d): %s", cause, len(names), shortlist.Join(names, ", "))
	}
}

func (l *loader) refuse(file string, cause error) {
	text := l.Table.Advise(cause.Error(), source.WithoutFlags(cause.Error()))
	l.refused = append(l.refused, file+": "+text)
	l.Cohort.Refused++
	shared := "unreadable or of too poor a quality"
	if refusal, ok := errors.AsType[packRefusal](cause); ok {
		shared = refusal.cause()
	}
	l.leaveOut(shared, 1, "refused %s: %s", file, text)
}
