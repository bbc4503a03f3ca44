package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// A Sidecar is what a run's JSON files say of it.
type Sidecar struct {
	// RepetitionTime is in seconds, and zero if unknown.
	RepetitionTime float64
	// SliceTiming has each slice's seconds into its volume. The slices lie along
	// SliceEncodingDirection: i, j or by default k, with a minus sign if the last is listed first.
	SliceTiming            []float64
	SliceEncodingDirection string
}

// sliceTimes returns the times in the image's own order, and their axis.
func (s Sidecar) sliceTimes(size [3]int, repetitionTime float64) (times []float64, axis int, err error) {
	name, reversed := strings.CutSuffix(cmp.Or(s.SliceEncodingDirection, "k"), "-")
	if axis = slices.Index([]string{"i", "j", "k"}, name); len(s.SliceTiming) == 0 {
		return nil, 2, nil
	}
	if axis < 0 || len(s.SliceTiming) != size[axis] || slices.Min(s.SliceTiming) < 0 || repetitionTime > 0 && slices.Max(s.SliceTiming) > repetitionTime {
		return nil, 0, errors.New("its JSON side file's SliceTiming does not fit: it needs a time in seconds for each slice")
	}
	if times = slices.Clone(s.SliceTiming); reversed {
		slices.Reverse(times)
	}
	return times, axis, nil
}

const maxSidecarBytes = 1 << 20

// Sidecar reads the run's JSON file and, as BIDS has it, those that the run
// inherits from. The nearest counts. A run without any has the zero Sidecar.
func (r Run) Sidecar() (Sidecar, error) {
	if r.Folder == nil {
		return Sidecar{}, nil
	}
	if r.Entity("sub") == "" {
		s, _ := readSidecar(r.Folder, r.stem()+".json") // outside BIDS, a file of that name may be anything
		return s, nil
	}
	s, err := readSidecar(r.Folder, r.stem()+".json")
	if err != nil || s.RepetitionTime > 0 {
		return s, err
	}
	// A pipeline may give the repetition time only beside its image.
	names := r.inheritedNames()
	inSpace := r.nameWith(func(key string) bool {
		return key == "space" || key == "res" || key == "den" || acquisitionEntities[key]
	})
	s, err = firstSidecar(r.Folder, ".", append([]string{inSpace + "desc-denoised_bold.json", inSpace + "desc-preproc_bold.json"}, names...))
	const levels = 3 // session, subject and dataset
	for dir, up := path.Dir(r.fullPath), 0; r.top != nil && up < levels && dir != "." && err == nil && s.RepetitionTime == 0; up++ {
		if _, missing := fs.Stat(r.top, path.Join(dir, "dataset_description.json")); missing == nil {
			break
		}
		dir = path.Dir(dir)
		s, err = firstSidecar(r.top, dir, names)
	}
	return s, err
}

// inheritedNames lists the JSON files that could describe the run, the most particular first.
func (r Run) inheritedNames() (names []string) {
	for _, without := range []string{"", "run", "run ses", "sub ses", "sub run", "sub ses run"} {
		names = append(names, r.nameWith(func(key string) bool {
			return acquisitionEntities[key] && !slices.Contains(strings.Fields(without), key)
		}))
	}
	names = append(names, r.nameWith(func(key string) bool { return key == "task" }), "")
	var distinct []string
	for _, name := range names {
		if name += "bold.json"; !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return distinct
}

func firstSidecar(fsys fs.FS, dir string, names []string) (s Sidecar, err error) {
	for _, name := range names {
		if s, err = readSidecar(fsys, path.Join(dir, name)); err != nil || s.RepetitionTime > 0 {
			break
		}
	}
	return s, err
}

func readSidecar(fsys fs.FS, name string) (s Sidecar, err error) {
	file, err := fsys.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		defer file.Close()
		err = json.NewDecoder(withoutMark(io.LimitReader(file, maxSidecarBytes))).Decode(&s)
	}
	if err != nil {
		return Sidecar{}, fmt.Errorf("its JSON side file cannot be read: %s", Cause(err))
	}
	if t := s.RepetitionTime; t != 0 && (t < nifti.MinRepetitionTime || t > nifti.MaxRepetitionTime) {
		return Sidecar{}, fmt.Errorf("its JSON side file gives a RepetitionTime of %g, which must be in seconds", t)
	}
	return s, nil
}

// withoutMark drops the byte-order mark that some editors put before JSON.
func withoutMark(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// acquisitionEntities tell one acquisition from another. The others tell its forms apart.
var acquisitionEntities = map[string]bool{
	"sub": true, "ses": true, "task": true, "acq": true, "ce": true, "rec": true, "dir": true, "run": true, "echo": true, "part": true, "scan": true, "site": true,
}

func (r Run) stem() string {
	stem, _, _ := strings.Cut(r.base(), ".")
	return stem
}

// nameWith returns those entities of the file's name, each followed by an underscore.
func (r Run) nameWith(keep func(key string) bool) string {
	var name strings.Builder
	for pair := range strings.SplitSeq(r.stem(), "_") {
		if key, _, isEntity := strings.Cut(pair, "-"); isEntity && keep(strings.ToLower(key)) {
			name.WriteString(pair + "_")
		}
	}
	return name.String()
}
