package cohort

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/trainer/labels"
)

// Options say how to read a cohort.
type Options struct {
	// Labels is the path of the label table. A table of feature vectors that
	// has its own label column needs none.
	Labels string
	// Table settles the columns and the coding of the diagnoses, where they are uncertain.
	Table labels.Options
	// Atlas is a name or the path of a label image. If empty, the scans' names tell.
	Atlas string
	// Method defaults to [connectome.Tangent].
	Method connectome.Method
	// KeepPoor keeps scans that are too short, too empty or unlike all the
	// others, so that a published list of subjects can be used whole.
	KeepPoor bool
	// Progress, if set, is called after each file, by one goroutine at a time.
	Progress func(done, total int)
}

// ErrOneGroup is wrapped by the error for a cohort that lacks either group.
var ErrOneGroup = errors.New("training needs both an autism group and a control group")

// A loader carries one call of Load through its steps.
type loader struct {
	Options
	Cohort Cohort

	root    string
	table   *labels.Table  // nil if the scans carry their labels
	rowOf   map[string]int // of each file that is named by an id
	refused []string
}

// Load reads the scans in a folder, or in one file, and joins them to their labels.
func Load(ctx context.Context, scans string, o Options) (*Cohort, error) {
	o.Method = cmp.Or(o.Method, connectome.Tangent)
	if !slices.Contains(connectome.Methods(), o.Method) {
		return nil, fmt.Errorf("unknown features %q: choose from %q", o.Method, connectome.Methods())
	}
	l := &loader{Options: o, Cohort: Cohort{Method: o.Method}}
	files, err := l.list(scans)
	if err != nil {
		return nil, err
	}
	if files, err = l.match(files); err != nil {
		return nil, err
	}
	if l.Cohort.Atlas, err = l.atlas(ctx, files); err != nil {
		return nil, err
	}
	entries, err := l.read(ctx, files)
	if err != nil {
		return nil, err
	}
	if entries, err = l.label(entries); err != nil {
		return nil, err
	}
	if err := l.gather(entries); err != nil {
		return nil, err
	}
	c := l.Cohort
	return &c, ctx.Err()
}

func (l *loader) note(format string, args ...any) {
	l.Cohort.Notes = append(l.Cohort.Notes, fmt.Sprintf(format, args...))
}

// noteAll puts a list on one line, since it may be long and has one cause.
func (l *loader) noteAll(cause string, names []string) {
	if len(names) > 0 {
		l.note("left out, %s (%d): %s", cause, len(names), strings.Join(names, ", "))
	}
}

func (l *loader) refuse(file string, cause error) {
	l.refused = append(l.refused, fmt.Sprintf("%s: %v", file, cause))
	l.note("refused %s: %v", file, cause)
}

func (l *loader) path(file string) string { return filepath.Join(l.root, filepath.FromSlash(file)) }

// list returns the files that may be scans, relative to l.root.
func (l *loader) list(scans string) ([]string, error) {
	info, err := os.Stat(scans)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		l.root = filepath.Dir(scans)
		if sameFile(scans, l.Labels) {
			l.Labels = ""
		}
		return []string{filepath.Base(scans)}, nil
	}
	l.root = scans
	files, err := scanfile.Find(os.DirFS(scans))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", scans, err)
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return sameFile(l.Labels, l.path(file))
	})
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no scans: give the folder of the regions' time series, such as .1D or .tsv files", scans)
	}
	return l.onAtlas(files)
}

func sameFile(a, b string) bool {
	infoA, err := os.Stat(a)
	if err != nil {
		return false
	}
	infoB, err := os.Stat(b)
	return err == nil && os.SameFile(infoA, infoB)
}

// gather makes the cohort of the labelled scans.
func (l *loader) gather(entries []entry) error {
	if err := l.oneKind(entries); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.File, b.File))
	})
	people := people{}
	entries = l.dropCopies(entries, people)
	if !l.KeepPoor {
		entries = l.dropStrangers(entries)
	}
	l.linkTwins(entries, people)

	c, autism := &l.Cohort, 0
	c.Simulated = strings.HasPrefix(c.Atlas.Name, SimulatedAtlas)
	for _, e := range entries {
		e.Group = people.of(e.ID)
		c.Members = append(c.Members, e.Member)
		c.Simulated = c.Simulated || strings.HasPrefix(e.ID, SimulatedAtlas)
		if e.Autism {
			autism++
		}
	}
	switch {
	case len(entries) == 0:
		return fmt.Errorf("no scan in %s can be used%s", l.root, l.firstCause())
	case autism == 0:
		return l.oneGroup("control")
	case autism == len(entries):
		return l.oneGroup("autism")
	}
	return nil
}

func (l *loader) oneGroup(group string) error {
	return fmt.Errorf("%w, but all %d usable scans are of the %s group: check the other group's ids, and --autism and --control%s",
		ErrOneGroup, len(l.Cohort.Members), group, l.firstCause())
}

// firstCause gives an error the gist of the notes, which its reader will not see.
func (l *loader) firstCause() string {
	switch {
	case len(l.refused) > 0:
		return fmt.Sprintf(" (%d refused, first %s)", len(l.refused), l.refused[0])
	case len(l.Cohort.Notes) > 0:
		return fmt.Sprintf(" (%.200s)", l.Cohort.Notes[len(l.Cohort.Notes)-1])
	}
	return ""
}

// oneKind insists that all scans are vectors of one recipe, or that none is a vector.
func (l *loader) oneKind(entries []entry) error {
	for _, e := range entries {
		first := entries[0]
		if e.Vector != nil && first.Vector == nil || e.Vector == nil && first.Vector != nil {
			return fmt.Errorf("only one of %s and %s is a feature vector: keep vectors and scans in separate folders", first.File, e.File)
		}
		if e.fingerprint != first.fingerprint {
			return fmt.Errorf("%s and %s do not name the same recipe: make all the vectors with one pack", first.File, e.File)
		}
		l.Cohort.Fingerprint = e.fingerprint
		if e.Vector != nil {
			l.Cohort.Method = connectome.Given
		}
	}
	return nil
}
