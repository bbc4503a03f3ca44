package scanfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/delimited"
)

var (
	// A scan's extension is one of these, or one of the text extensions that much else has too.
	// An archive counts too, so that it is refused by name and its scans are not missed in silence.
	scanExtensions = setOf(".1d .npy .npz .mat .nii .zip .tar .tgz .7z .rar")
	textExtensions = setOf(".txt .csv .tsv")

	// passedOver matches the names, in lower case, of files and folders that hold no scan.
	passedOver = regexp.MustCompile(strings.Join([]string{
		`^(\.|~\$)`,
		`^(boldbox-results|system volume information|\$recycle\.bin|recycler|__macosx|lost\+found)$`,
		// SPM and DPARSF
		`^(rp_.*\.txt|realignparameter|roi_(orderkey|centerofmass)_.*)$`,
		// BIDS, fMRIPrep and XCP-D
		`_(desc-confounds_\w+|events|motion|outliers|physio|design|coverage|scans|sessions|qc|dseg|reho|alff|morph)\.tsv(\.gz)?$`,
		`_stat-(coverage|reho|alff|peraf)_|\.(dscalar|pscalar|dlabel)\.nii$`,
	}, "|"))
)

// Find returns the paths of the likely scans, sorted. It follows no links.
//
// If part of the tree could not be searched, the error says which, and the
// paths found elsewhere are returned with it.
func Find(fsys fs.FS) ([]string, error) {
	var (
		names    []string
		failures []error
		entries  int
		reader   Reader
	)
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case err != nil:
			failures = append(failures, err)
		case entries > MaxEntries:
			return fmt.Errorf("more files and folders than the limit of %d", MaxEntries)
		case name == ".":
		case passedOver.MatchString(strings.ToLower(entry.Name())):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir() && strings.Count(name, "/") >= MaxDepth:
			failures = append(failures, &fs.PathError{Op: "search", Path: name, Err: fmt.Errorf("folders nest deeper than the limit of %d", MaxDepth)})
			return fs.SkipDir
		case entry.Type().IsRegular() && reader.mayBeScan(fsys, name):
			if len(names) == MaxScans {
				return fmt.Errorf("more scans than the limit of %d", MaxScans)
			}
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return withoutRepeats(names), errors.Join(append(failures, err)...)
}

// DPARSF saves each scan six times: as signals, r and z, each in a text file and a MAT-file.
var dparsfFile = regexp.MustCompile(`(^|/)ROI(?:Correlation_FisherZ|Correlation|Signals)_([^/]+)\.(?:txt|mat)$`)

// withoutRepeats drops DPARSF's other files wherever its signals are there as text.
func withoutRepeats(sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(sorted), func(name string) bool {
		signals := dparsfFile.ReplaceAllString(name, "${1}ROISignals_${2}.txt")
		_, found := slices.BinarySearch(sorted, signals)
		return found && signals != name
	})
}

// mayBeScan keeps a file that cannot be read, so that it is refused with the cause.
func (r *Reader) mayBeScan(fsys fs.FS, name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	if extension != ".nii" && !textExtensions[extension] {
		return scanExtensions[extension]
	}
	file, err := fsys.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	src, err := r.open(file)
	if err != nil {
		return true
	}
	if extension == ".nii" {
		return !nifti.IsSingleVolume(src)
	}
	if err := r.text.open(src, nil); err != nil {
		return !errors.Is(err, errNoNumbers)
	}
	return r.text.looksLikeScan()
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
