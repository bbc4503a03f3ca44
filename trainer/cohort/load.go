package cohort

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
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
	// MaxScans, if set, refuses a larger cohort before it has taken the memory.
	MaxScans int
}

// A loader carries one call of Load through its steps.
type loader struct {
	Options
	Cohort Cohort

	fsys    fs.FS
	root    string // the folder of scans, as the user knows it
	tables  func(name string, o labels.Options) (*labels.Table, error)
	table   *labels.Table  // nil if the scans carry their labels
	rowOf   map[string]int // of each file that is named by an id
	refused []string
}

// Load reads the scans in a folder, or in one file, and joins them to their labels.
func Load(ctx context.Context, scans string, o Options) (*Cohort, error) {
	l := &loader{Options: o, tables: labels.Read}
	files, err := l.list(scans)
	if err != nil {
		return nil, err
	}
	return l.load(ctx, files)
}

// LoadFS is Load for scans on a known atlas, and opens nothing outside fsys.
// The files lie in the folder dir and are named from there, while o.Labels is
// named from the top of fsys. o.Atlas is not used.
func LoadFS(ctx context.Context, fsys fs.FS, dir string, files []string, atlas *connectome.Atlas, o Options) (*Cohort, error) {
	folder, err := fs.Sub(fsys, dir)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return path.Join(dir, file) == o.Labels })
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no scans", dir)
	}
	l := &loader{Options: o, Cohort: Cohort{Atlas: atlas}, fsys: folder, root: dir}
	l.tables = func(name string, o labels.Options) (*labels.Table, error) { return labels.ReadFS(fsys, name, o) }
	return l.load(ctx, files)
}

func (l *loader) load(ctx context.Context, files []string) (*Cohort, error) {
	l.Method = cmp.Or(l.Method, connectome.Tangent)
	if !slices.Contains(connectome.Methods(), l.Method) {
		return nil, fmt.Errorf("unknown features %q: choose from %q", l.Method, connectome.Methods())
	}
	l.Cohort.Method = l.Method
	files, err := l.match(files)
	if err != nil {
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

func (l *loader) path(file string) string { return filepath.Join(l.root, filepath.FromSlash(file)) }

// list returns the files that may be scans, relative to l.root.
func (l *loader) list(scans string) ([]string, error) {
	info, err := os.Stat(scans)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		l.root = filepath.Dir(scans)
		l.fsys = os.DirFS(l.root)
		if sameFile(scans, l.Labels) {
			l.Labels = ""
		}
		return []string{filepath.Base(scans)}, nil
	}
	l.root, l.fsys = scans, os.DirFS(scans)
	files, err := scanfile.Find(l.fsys)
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
		if e.Case {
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
	return fmt.Errorf("training needs both an autism group and a control group, but all %d usable scans are of the %s group: check the other group's ids%s%s",
		len(l.Cohort.Members), group, l.Table.Advise(", and --autism and --control", ""), l.firstCause())
}

// firstCause gives an error the gist of the notes, which its reader will not see.
func (l *loader) firstCause() string {
	switch {
	case len(l.refused) > 0:
		return fmt.Sprintf(" (%d refused, first %s)", len(l.refused), l.refused[0])
	case len(l.Cohort.Notes) > 0:
		return fmt.Sprintf(" (%.200s)", l.Cohort.Notes[len(l.Cohort.Notes)-1].Text)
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
