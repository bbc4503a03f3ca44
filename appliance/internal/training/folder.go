package training

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/labels"
)

const (
	maxScans      = 2000
	maxTableBytes = 8 << 20
	// bytesPerEdge is a scan's correlations, its features, and one working copy of those.
	bytesPerEdge = 3 * 4
)

// A Folder is a volume's folder of labelled scans, for training or for validation.
type Folder struct {
	volume fs.FS
	name   string
	scans  []source.Run // named from the folder
	table  string       // named from the top of the volume
	err    error        // why it cannot be loaded
}

// Find returns the training folders at the top of a volume. Only a volume that
// tells upper case from lower can have two.
func Find(volume fs.FS) []*Folder { return find(volume, "training") }

func find(volume fs.FS, folderName string) (folders []*Folder) {
	entries, _ := fs.ReadDir(volume, ".") // the search for scans reports a failure
	for _, entry := range entries {
		if entry.IsDir() && strings.EqualFold(entry.Name(), folderName) {
			f := &Folder{volume: volume, name: entry.Name()}
			f.err = f.findFiles()
			folders = append(folders, f)
		}
	}
	return folders
}

// Holds reports whether a file of the volume belongs to the folder, and so is not to be scored.
func (f *Folder) Holds(name string) bool {
	return name == f.table || strings.HasPrefix(name+"/", f.name+"/")
}

func (f *Folder) findFiles() error {
	inside, err := fs.Sub(f.volume, f.name)
	if err != nil {
		return err
	}
	if f.scans, err = source.Find(inside); err != nil {
		return err
	}
	err = f.findTable()
	f.scans = slices.DeleteFunc(f.scans, func(run source.Run) bool { return path.Join(f.name, run.Name) == f.table })
	if len(f.scans) == 0 {
		return fmt.Errorf("the folder %s holds no scans", f.name)
	}
	return err
}

// findTable prefers a table in the folder to one beside it. Files that look like
// scans come last, as a table full of numbers can, and there may be thousands.
func (f *Folder) findTable() error {
	var plain, scanLike []string
	for _, name := range f.tableFiles(f.name) {
		if _, isScan := slices.BinarySearchFunc(f.scans, path.Base(name), func(run source.Run, name string) int { return cmp.Compare(run.Name, name) }); isScan {
			scanLike = append(scanLike, name)
		} else {
			plain = append(plain, name)
		}
	}
	var tableErr error
	for _, candidates := range [][]string{plain, f.tableFiles("."), scanLike} {
		var tables []string
		for _, name := range candidates {
			switch err := f.checkTable(name); {
			case err == nil:
				tables = append(tables, name)
			case strings.EqualFold(path.Ext(name), ".txt"), len(scanLike) > 1 && slices.Contains(scanLike, name):
				// It is likelier a note, or one scan of many, than a damaged table.
			default:
				tableErr = cmp.Or(tableErr, err)
			}
		}
		if len(tables) > 1 {
			return fmt.Errorf("both %s and %s are label tables: keep just one", tables[0], tables[1])
		}
		if len(tables) == 1 {
			f.table = tables[0]
			return nil
		}
	}
	return cmp.Or(tableErr, fmt.Errorf("there is no label table in or beside the folder %s: "+
		"add a .csv or .xlsx file with the columns id and diagnosis", f.name))
}

func (f *Folder) tableFiles(dir string) (names []string) {
	entries, _ := fs.ReadDir(f.volume, dir) // which has been read before
	for _, entry := range entries {
		hidden := strings.ContainsAny(entry.Name()[:1], ".~") // Excel's lock files begin with ~
		extension := strings.ToLower(path.Ext(entry.Name()))
		if !hidden && entry.Type().IsRegular() && slices.Contains([]string{".csv", ".tsv", ".txt", ".xlsx", ".xls"}, extension) {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names
}

var noFlags = labels.Options{NoFlags: true}

// checkTable says why a file is not a label table. A table with faulty rows passes.
func (f *Folder) checkTable(name string) error {
	if info, err := fs.Stat(f.volume, name); err == nil && info.Size() > maxTableBytes {
		return fmt.Errorf("%s is over the limit of %d MiB for a label table", name, maxTableBytes>>20)
	}
	_, err := labels.ReadFS(f.volume, name, noFlags)
	if _, other := errors.AsType[labels.NoTableError](err); other {
		return err
	}
	return nil
}

// load reads the scans into at most that many bytes of memory.
func (f *Folder) load(ctx context.Context, packs []*modelpack.Pack, memory int64, progress func(done, total int)) (*cohort.Cohort, error) {
	if f.err != nil {
		return nil, f.err
	}
	atlas, err := f.atlas(ctx, packs)
	if err != nil {
		return nil, err
	}
	options := cohort.Options{Table: f.tableOptions(packs), Progress: progress}
	if i := slices.IndexFunc(packs, func(p *modelpack.Pack) bool { return p.Atlas == atlas }); i >= 0 {
		options.Strategy = packs[i].Preparation.Strategy
	}
	c, err := f.read(ctx, atlas, memory, options)
	if err == nil && c.Method == connectome.Given {
		return nil, errors.New("these are feature vectors, and training needs the time series themselves")
	}
	return c, err
}

func (f *Folder) read(ctx context.Context, atlas *connectome.Atlas, memory int64, o cohort.Options) (*cohort.Cohort, error) {
	room := memory / int64(bytesPerEdge*connectome.Edges(len(atlas.Regions))+connectome.MaxSeriesBytes(len(atlas.Regions)))
	o.Labels, o.Table.NoFlags, o.MaxScans = f.table, true, int(min(max(room, 1), maxScans))
	return cohort.LoadFS(ctx, f.volume, f.name, f.scans, atlas, o)
}

// tableOptions chooses the target: autism if the table has both its groups, or
// else that of the newest pack for which it has.
func (f *Folder) tableOptions(packs []*modelpack.Pack) labels.Options {
	targets := []modelpack.Target{""}
	for _, pack := range packs {
		targets = append(targets, pack.Target)
	}
	o := noFlags
	for _, o.Target = range targets {
		if table, err := labels.ReadFS(f.volume, f.table, o); err == nil && table.HasBothGroups() {
			return o
		}
	}
	// Loading will say what the table lacks, in the newest pack's terms.
	o.Target = packs[0].Target
	return o
}

// atlas returns that of the pack which reads most of a few scans, so that one odd file cannot decide.
func (f *Folder) atlas(ctx context.Context, packs []*modelpack.Pack) (best *connectome.Atlas, refusal error) {
	const samples = 7
	most := 0
	for _, pack := range packs {
		reader, fitting := source.Reader{Atlas: pack.Atlas}, 0
		for i := 0; i < len(f.scans); i += 1 + len(f.scans)/samples {
			if _, err := reader.First(ctx, f.scans[i]); err != nil {
				refusal = cmp.Or(refusal, fmt.Errorf("the scans fit no pack on this device (%s: %w)", f.scans[i].Name, err))
			} else {
				fitting++
			}
		}
		if fitting > most {
			best, most = pack.Atlas, fitting
		}
	}
	if best == nil {
		return nil, cmp.Or(refusal, errors.New("the device has no pack, from which it would take the atlas"))
	}
	return best, nil
}
