package scanfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/delimited"
)

var (
	// A scan's extension is one of these. Some are of formats that are not read,
	// so that such a file is refused by name and no scan is missed in silence.
	scanExtensions = setOf(".1d .netts .netcc .npy .npz .mat .zip .tar .tgz .7z .rar .h5 .hdf5 .hdf .gii .brik .dset .mnc .nrrd .par")
	// Much else has these, so the contents decide.
	textExtensions  = setOf(".txt .csv .tsv .dat .tab")
	imageExtensions = setOf(".nii .hdr .head .mgh .mgz")
	// These are not looked into, so the name decides.
	dataExtensions = setOf(".xlsx .xls .ods .pkl .pickle .rds .rdata .parquet .feather .pt")
	scanLikeName   = regexp.MustCompile(`(?i)^sub-|time_?series|connectome|corr(elation|mat)|relmat|roisignals`)

	// numberedVolume matches one file of a run that is stored a volume a file. SPM numbers its maps too.
	numberedVolume = regexp.MustCompile(`(?i)\d{3}(-\d\d)?\.(nii|hdr)(\.gz)?$`)
	numberedMap    = regexp.MustCompile(`(?i)^(beta|con|ess|res|spm[tf]|sub|roi)[-_]?\d`)
)

// A search is one call of Find.
type search struct {
	fsys     fs.FS
	reader   Reader
	names    []string
	others   []string
	failures []error
	entries  int
	links    []string                // to folders, searched last so that a folder goes by its real name
	searched map[int64][]fs.FileInfo // the folders, by their time of change
	volumes  map[string]int          // the count of single volumes whose names differ only in a number

	lastShape      string
	lastPassedOver bool
}

// Find returns the paths of the likely scans, sorted. It follows links as far as
// fsys does, which for an [os.Root] is never out of it, and searches no folder twice.
//
// If part of the tree could not be searched, the error says which, and the
// paths found elsewhere are returned with it.
func Find(fsys fs.FS) ([]string, error) {
	names, _, err := FindWithOthers(fsys)
	return names, err
}

// FindWithOthers is [Find], and also returns the other files, unopened. Any of them may be DICOM, whatever its name.
func FindWithOthers(fsys fs.FS) (names, others []string, err error) {
	s := &search{fsys: fsys, links: []string{"."}, searched: map[int64][]fs.FileInfo{}, volumes: map[string]int{}}
	for i := 0; i < len(s.links) && err == nil; i++ {
		err = fs.WalkDir(fsys, s.links[i], s.visit)
	}
	slices.Sort(s.names)
	slices.Sort(s.others)
	return withoutRepeats(s.names), s.others, errors.Join(append(s.failures, err)...)
}

// Open opens a file that Find returned, and explains a link that cannot be followed.
func Open(fsys fs.FS, name string) (fs.File, error) {
	file, err := fsys.Open(name)
	if err == nil || errors.Is(err, fs.ErrPermission) {
		return file, err
	}
	if target, notLink := fs.ReadLink(fsys, name); notLink != nil {
		return nil, err
	} else if strings.Contains(target, "annex/objects") {
		return nil, errors.New("a DataLad link whose file is not here: fetch it with datalad get, and copy it with cp -L")
	}
	return nil, errors.New("a link that is broken or leads off the drive: put the file itself in its place")
}

func (s *search) visit(name string, entry fs.DirEntry, err error) error {
	switch s.entries++; {
	case err != nil:
		s.failures = append(s.failures, err)
	case s.entries > MaxEntries:
		return fmt.Errorf("more files and folders than the limit of %d", MaxEntries)
	case name != "." && (s.passesOver(name) || isSideFile(s.fsys, name, entry.IsDir())):
		if entry.IsDir() {
			return fs.SkipDir
		}
	case entry.IsDir():
		return s.enter(name, entry)
	case s.isScan(name, entry.Type()):
		if len(s.names) == MaxScans {
			return fmt.Errorf("more scans than the limit of %d", MaxScans)
		}
		s.names = append(s.names, name)
	case s.isRegular(name, entry.Type()):
		s.others = append(s.others, name)
	}
	return nil
}

func (s *search) enter(name string, folder fs.DirEntry) error {
	if strings.Count(name, "/") >= MaxDepth {
		s.failures = append(s.failures, &fs.PathError{Op: "search", Path: name, Err: fmt.Errorf("folders nest deeper than the limit of %d", MaxDepth)})
		return fs.SkipDir
	}
	info, err := folder.Info()
	if err != nil {
		return nil //nolint:nilerr // listing the folder reports the failure
	}
	changed := info.ModTime().UnixNano()
	if len(s.links) > 1 && slices.ContainsFunc(s.searched[changed], func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return fs.SkipDir
	}
	s.searched[changed] = append(s.searched[changed], info)
	return nil
}

func (s *search) isScan(name string, mode fs.FileMode) bool {
	if mode&fs.ModeSymlink != 0 {
		target, err := fs.Stat(s.fsys, name)
		if err != nil {
			return path.Ext(name) == "" || s.mayBeScan(name) // the first may have been a folder
		}
		if mode = target.Mode(); mode.IsDir() {
			s.links = append(s.links, name)
		}
	}
	return mode.IsRegular() && s.mayBeScan(name)
}

// mayBeScan keeps a file that cannot be read, so that it is refused with the cause.
func (s *search) mayBeScan(name string) bool {
	extension := extensionOf(name)
	if extension == ".brik" { // its header stands for it
		_, err := fs.Stat(s.fsys, strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".BRIK")+".HEAD")
		return err != nil
	}
	if !imageExtensions[extension] && !textExtensions[extension] {
		return scanExtensions[extension] || dataExtensions[extension] && scanLikeName.MatchString(path.Base(name))
	}
	file, err := s.fsys.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	src, err := s.reader.open(file)
	switch {
	case err != nil:
		return true
	case extension == ".nii" || extension == ".hdr":
		return !nifti.IsSingleVolume(src) || s.completesRun(name)
	case imageExtensions[extension]:
		return !isForeignVolume(src)
	}
	if start, _ := src.Peek(sampleBytes); netccStart.Match(start) || maskaveLine.Match(start) {
		return true
	}
	s.reader.text.reset(src, leastLine) // anything wider is taken for a scan
	if err := s.reader.text.findLayout(nil); err != nil {
		return !errors.Is(err, errNoNumbers) && (extension != ".dat" || !errors.Is(err, delimited.ErrNotText))
	}
	return s.reader.text.looksLikeScan()
}

// completesRun says whether a single volume is the one that shows its like to be
// a run. That one is refused for them all.
func (s *search) completesRun(name string) bool {
	if !numberedVolume.MatchString(name) || numberedMap.MatchString(path.Base(name)) {
		return false
	}
	run := path.Dir(name) + "/" + strings.Map(func(c rune) rune {
		if unicode.IsDigit(c) {
			return '0'
		}
		return c
	}, path.Base(name))
	s.volumes[run]++
	return s.volumes[run] == connectome.MinTimePoints
}

// looksLikeScan tells scans from documents, label tables and results.
func (t *textFile) looksLikeScan() bool {
	const fewestValues = 6
	v := t.tableColumns()
	switch {
	case t.fingerprint != "" || t.sample.numbers() > connectome.MaxRegions || v.label != absent && t.heading(v.label) == "y":
		return true
	case v.declared:
		_, misfit := vectorRegions(v.features, nil)
		return misfit == nil && v.features >= fewestValues && len(t.sample.words) <= 2 && len(v.except) <= 3
	case t.sample.numbers() >= max(fewestValues, 4*len(t.sample.words)):
		return true
	}
	// What remains is narrow: a vector in a column, perhaps with an index.
	last := t.sample.values[t.sample.filled-1]
	return len(t.head) >= fewestValues && len(t.sample.words) <= 1 && !math.IsNaN(last) && slices.ContainsFunc(t.head[1:], func(line delimited.Line) bool {
		t.row.parse(line, t.dialect)
		return t.row.filled == t.width && math.Mod(t.row.values[t.width-1], 1) != 0
	})
}

// isRegular follows a link. Anything else, such as a pipe, might never finish opening.
func (s *search) isRegular(name string, mode fs.FileMode) bool {
	if mode&fs.ModeSymlink != 0 {
		target, err := fs.Stat(s.fsys, name)
		return err == nil && target.Mode().IsRegular()
	}
	return mode.IsRegular()
}

// passesOver spares an export's thousands of names the pattern, which is slow
// and takes all numbers of three digits or more alike.
func (s *search) passesOver(name string) bool {
	shape, digits := []byte(strings.ToLower(path.Base(name))), 0
	for i, c := range shape {
		if digits++; c < '0' || c > '9' {
			digits = 0
		} else if digits >= 3 {
			copy(shape[i-2:], "000")
		}
	}
	if string(shape) != s.lastShape {
		s.lastShape, s.lastPassedOver = string(shape), passedOver.Match(shape)
	}
	return s.lastPassedOver
}
