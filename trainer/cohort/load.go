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
	"sync"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/filename"
	"github.com/boldbox/boldbox/modelpack"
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
	// Tissue is the folder of the tissue maps, if they are not beside the atlas's image.
	Tissue string
	// Preparation overrides what the scans' paths and side files say, field by field.
	Preparation connectome.Preparation
	// Strategy is how to denoise the runs that need it, if neither Preparation nor Pack says.
	Strategy string
	// Method defaults to [connectome.Tangent].
	Method connectome.Method
	// KeepPoor keeps scans that are too short, too empty or unlike all the
	// others, so that a published list of subjects can be used whole.
	KeepPoor bool
	// AnyTask takes the runs of a task as well as those at rest.
	AnyTask bool
	// Progress, if set, is called after each file, by one goroutine at a time.
	Progress func(done, total int)
	// MaxScans, if set, refuses a larger cohort before it has taken the memory.
	MaxScans int
	// Pack, if set, scores each scan. It decides the atlas, and which scans are refused.
	Pack *modelpack.Pack
}

// A loader carries one call of Load through its steps.
type loader struct {
	Options
	Cohort Cohort

	root    string // the folder of scans, as the user knows it
	tables  func(name string, o labels.Options) (*labels.Table, error)
	table   *labels.Table  // nil if the scans carry their labels
	rowOf   map[string]int // of each file that is named by an id
	refused []string
	scorers sync.Pool // of the Pack
}

// Load reads the scans in a folder, or in one file, and joins them to their labels.
func Load(ctx context.Context, scans string, o Options) (*Cohort, error) {
	l := &loader{Options: o, tables: labels.Read}
	runs, err := l.list(scans)
	if err != nil {
		return nil, err
	}
	return l.load(ctx, runs)
}

// LoadFS is Load for runs on a known atlas, and opens nothing outside fsys. The
// runs were found in its folder dir, while o.Labels is named from its top.
// o.Atlas is not used.
func LoadFS(ctx context.Context, fsys fs.FS, dir string, runs []source.Run, atlas *connectome.Atlas, o Options) (*Cohort, error) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run source.Run) bool { return path.Join(dir, run.Name) == o.Labels })
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s holds no scans", dir)
	}
	l := &loader{Options: o, Cohort: Cohort{Atlas: atlas}, root: dir}
	l.tables = func(name string, o labels.Options) (*labels.Table, error) { return labels.ReadFS(fsys, name, o) }
	return l.load(ctx, runs)
}

func (l *loader) load(ctx context.Context, runs []source.Run) (*Cohort, error) {
	if l.Pack != nil {
		l.adoptPack()
	}
	l.Method = cmp.Or(l.Method, connectome.Tangent)
	if !slices.Contains(connectome.Methods(), l.Method) {
		return nil, fmt.Errorf("unknown features %q: choose from %q", l.Method, connectome.Methods())
	}
	l.Cohort.Method, l.Cohort.Target = l.Method, l.Table.Target
	runs, err := l.choose(ctx, runs)
	if err != nil {
		return nil, err
	}
	if runs, err = l.match(ctx, runs); err != nil {
		return nil, err
	}
	if l.Cohort.Atlas, err = l.atlas(ctx, runs); err != nil {
		return nil, err
	}
	if err := atlasfile.UseTissue(l.Cohort.Atlas, l.Tissue); err != nil {
		return nil, err
	}
	l.Cohort.Preparation = l.preparation(runs)
	entries, err := l.read(ctx, runs)
	if err != nil {
		return nil, err
	}
	if err := l.recordDenoising(entries); err != nil {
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

// list returns the runs, named from l.root.
func (l *loader) list(scans string) ([]source.Run, error) {
	info, err := os.Stat(scans)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		l.root = filepath.Dir(scans)
		if sameFile(scans, l.Labels) {
			l.Labels = ""
		}
		return []source.Run{source.In(filename.Dir(l.root), filename.Text(filepath.Base(scans))).At(scans)}, nil
	}
	l.root = scans
	runs, err := source.Find(filename.Dir(scans))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", scans, err)
	}
	runs = slices.DeleteFunc(runs, func(run source.Run) bool { return sameFile(l.Labels, filepath.Join(scans, filename.Raw(run.Name))) })
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s holds no scans: give the folder of the regions' time series, such as .1D or .tsv files", scans)
	}
	for i, run := range runs {
		runs[i] = run.At(filepath.Join(scans, filename.Raw(run.Name)))
	}
	return runs, nil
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
		entries = l.dropOutliers(entries)
	}
	l.linkTwins(entries, people)

	c, cases := &l.Cohort, 0
	c.Simulated = strings.HasPrefix(c.Atlas.Name, SimulatedAtlas)
	for _, e := range entries {
		e.Group = people.of(e.ID)
		c.Members = append(c.Members, e.Member)
		c.Simulated = c.Simulated || strings.HasPrefix(e.ID, SimulatedAtlas)
		if e.Case {
			cases++
		}
	}
	switch {
	case len(entries) == 0:
		return fmt.Errorf("no scan in %s can be used%s", l.root, l.firstCause())
	case cases == 0:
		return l.oneGroup(c.Target.Controls())
	case cases == len(entries):
		return l.oneGroup(c.Target.String())
	}
	return nil
}

func (l *loader) oneGroup(group string) error {
	return fmt.Errorf("a cohort needs both the %s group and the %s group, but all %d usable scans are of the %s group: check the other group's ids%s%s",
		l.Cohort.Target, l.Cohort.Target.Controls(), len(l.Cohort.Members), group, l.Table.Advise(", and "+l.Table.CaseFlag()+" and --control", ""), l.firstCause())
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
