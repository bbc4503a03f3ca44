package wording

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/modelpack"
)

// Person names someone's visit as BIDS does, as in "sub-01, ses-2". It is empty without a subject.
func Person(subject, session string) string {
	switch {
	case subject == "":
		return ""
	case session == "":
		return "sub-" + subject
	}
	return "sub-" + subject + ", ses-" + session
}

// Refused names a file without a result. A person's file is given without its
// folders, as its name begins with the person and says which run it is.
func Refused(subject, file string) string {
	if subject == "" {
		return file
	}
	return path.Base(file)
}

// Minutes words a usable length, as in "2 runs, 11.5 min". It is empty for one run of unknown length.
func Minutes(runs int, minutes float64) string {
	switch {
	case minutes > 0:
		return fmt.Sprintf("%s, %.1f min", Count(max(runs, 1), "run"), minutes)
	case runs > 1:
		return Count(runs, "run")
	}
	return ""
}

// Motion words a mean framewise displacement. It is empty if that is unknown.
func Motion(millimetres float64) string {
	if millimetres > 0 {
		return fmt.Sprintf("%.2f mm", millimetres)
	}
	return ""
}

// Join lists the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Cautions orders a result's note for the screen, which may have room only for its
// start. It leaves out the routine word that the scan was denoised.
func Cautions(note string) string {
	parts := slices.DeleteFunc(strings.Split(note, "; "), func(part string) bool { return routine.MatchString(part) })
	if i := slices.Index(parts, modelpack.NotValidatedNote); i > 0 {
		parts = slices.Insert(slices.Delete(parts, i, i+1), 0, modelpack.NotValidatedNote)
	}
	return strings.Join(parts, "; ")
}

var routine = regexp.MustCompile(`^denoised by \w+$`)

// OtherNotes leaves out of a result's note what [ResultRecord] says already.
func OtherNotes(note string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(note, "; "), func(part string) bool { return part == modelpack.NotValidatedNote }), "; ")
}
