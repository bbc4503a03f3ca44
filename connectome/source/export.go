package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"github.com/boldbox/boldbox/internal/connectome/dicom"
)

// exportSuffix ends the name of a DICOM series. The name is made of BIDS
// entities and is no file's, since an export's folders are often named for the patient.
const exportSuffix = "_bold.dicom"

var notInLabel = regexp.MustCompile(`[^\pL\pN]+`)

// exportedRuns sorts those files that are DICOM into series, and returns a run for each.
func exportedRuns(fsys fs.FS, files []string) (runs []Run) {
	all, err := dicom.Scan(context.Background(), fsys, files)
	if err != nil {
		return []Run{{Name: "DICOM files", Open: func() (io.ReadCloser, error) { return nil, err }}}
	}
	type study struct{ patient, uid string }
	sessions, uses := map[study]string{}, map[string]int{}
	// distinct numbers the later uses of a name, so that two people or two series never share one.
	distinct := func(scope, name string) string {
		key := strings.ToLower(scope + "/" + name)
		if uses[key]++; uses[key] > 1 {
			return fmt.Sprint(name, "+", uses[key])
		}
		return name
	}
	for _, s := range all {
		run := Run{Name: s.Files[0], series: s, top: fsys}
		run.Open = func() (io.ReadCloser, error) { return fsys.Open(s.Files[0]) }
		if s.Patient != "" || s.Study != "" || s.Number != 0 {
			person := cmp.Or(strings.Trim(notInLabel.ReplaceAllString(s.Patient, "+"), "+"), "unknown")
			visit := study{s.Patient, s.Study}
			if sessions[visit] == "" {
				sessions[visit] = distinct(person, cmp.Or(notInLabel.ReplaceAllString(s.Date, ""), "undated"))
			}
			entities := []string{"sub-" + person, "ses-" + sessions[visit]}
			for _, entity := range [][2]string{{"task", s.Task()}, {"acq", s.Description}} {
				if value := notInLabel.ReplaceAllString(entity[1], ""); value != "" {
					entities = append(entities, entity[0]+"-"+value)
				}
			}
			run.Name = distinct("", fmt.Sprint(strings.Join(entities, "_"), "_run-", s.Number)) + exportSuffix
		}
		run.fullPath = run.Name
		runs = append(runs, run.named())
	}
	return runs
}

// Exported lists the files of a DICOM series, from the top of the folder that
// was searched. It is nil for any other run.
func (r Run) Exported() []string {
	if r.series == nil {
		return nil
	}
	return r.series.Files
}

// Stat describes one of the files that [Run.Exported] lists.
func (r Run) Stat(file string) (fs.FileInfo, error) { return r.series.Stat(file) }

// notBOLD says what else a DICOM series is, if it is no BOLD run.
func (r Run) notBOLD() string {
	if r.series == nil {
		return ""
	}
	return r.series.NotBOLD()
}
