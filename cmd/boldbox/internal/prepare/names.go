package prepare

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/filename"
)

// acquisitionEntities tell one run from another, in the order that BIDS gives them.
var acquisitionEntities = []string{"sub", "ses", "task", "acq", "ce", "rec", "dir", "run", "echo"}

var (
	notInLabel = regexp.MustCompile(`[^A-Za-z0-9]+`)
	// fileEnding is what follows the id in the name of a file that is not BIDS.
	fileEnding = regexp.MustCompile(`(?i)(_rois_[a-z0-9]+)?\.[a-z0-9]+(\.gz)?$`)
)

// label keeps a name's words apart with the one sign that BIDS allows, so that a label table's ids still match.
func label(name string) string { return strings.Trim(notInLabel.ReplaceAllString(name, "+"), "+") }

// name gives each task its stem. Files that name
// no person may share a name in different folders, and must not be taken for one person's.
func (d Dataset) name(tasks []task) {
	uses := map[string]int{}
	for i, t := range tasks {
		tasks[i].stem = d.stem(t.Run, participant(t.Run))
		uses[strings.ToLower(tasks[i].stem)]++
	}
	for i, t := range tasks {
		run := t.Run
		if run.Subject != "" {
			continue
		}
		path := absolute(run)
		distinct := d.stem(run, label(filename.Raw(filepath.Base(filepath.Dir(path)))+" "+participant(run)+" "+tag(path)))
		earlier, err := readRecord(filepath.Join(d.Dir, t.stem+".json"))
		switch {
		case err == nil && earlier.Source == path:
		case err == nil && exists(filename.Raw(earlier.Source)), uses[strings.ToLower(t.stem)] > 1, exists(filepath.Join(d.Dir, distinct+".json")):
			tasks[i].stem = distinct
		}
	}
}

func (d Dataset) stem(run source.Run, person string) string {
	values := map[string]string{}
	for _, key := range acquisitionEntities {
		values[key] = label(run.Entity(key))
	}
	values["sub"], values["ses"] = person, label(run.Session)
	values["task"] = cmp.Or(values["task"], "rest")
	var folders, parts []string
	for _, key := range acquisitionEntities {
		if values[key] != "" {
			if parts = append(parts, key+"-"+values[key]); key == "sub" || key == "ses" {
				folders = parts
			}
		}
	}
	return filepath.Join(filepath.Join(folders...), "func", strings.Join(parts, "_")+"_atlas-"+d.atlasLabel()+source.PreparedSuffix)
}

func (d Dataset) atlasLabel() string {
	return cmp.Or(notInLabel.ReplaceAllString(d.Atlas.Name, ""), "unnamed")
}

func absolute(run source.Run) string {
	if path, err := filepath.Abs(filename.Raw(run.Name)); err == nil {
		return filename.Text(path)
	}
	return run.Name
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// participant is the label of a run's person. A file that names none stands for one.
func participant(run source.Run) string {
	name := filename.Raw(cmp.Or(run.Subject, fileEnding.ReplaceAllString(filepath.Base(run.Name), "")))
	if kept := label(name); kept != "" && !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return kept
	}
	return label(name + " " + tag(name)) // a label has only ASCII, and what is lost may be what tells two people apart
}

// tag is short, and differs for different texts. It has no digits, which could be taken for an id.
func tag(text string) string {
	sum := sha256.Sum256([]byte(text))
	for i := range sum {
		sum[i] = 'a' + sum[i]%26
	}
	return string(sum[:8])
}

// OfParticipants keeps the runs of the people with those labels, or all if there are none.
func OfParticipants(runs []source.Run, labels []string) ([]source.Run, error) {
	if len(labels) == 0 {
		return runs, nil
	}
	wanted := map[string]bool{}
	for _, given := range labels {
		name := label(strings.TrimPrefix(given, "sub-"))
		if !slices.ContainsFunc(runs, func(run source.Run) bool { return participant(run) == name }) {
			return nil, fmt.Errorf("no scan is of participant %q", given)
		}
		wanted[name] = true
	}
	return slices.DeleteFunc(slices.Clone(runs), func(run source.Run) bool { return !wanted[participant(run)] }), nil
}
