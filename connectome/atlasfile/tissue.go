package atlasfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/kernel"
	"github.com/klauspost/compress/gzip"
)

// tissueFile matches TemplateFlow's names, and gives the tissue.
var tissueFile = regexp.MustCompile(`(?i)^(.*)label-(GM|WM|CSF)_probseg\.nii(\.gz)?$`)

// TissueNotice is the name of the file that holds the maps' licence. One called LICENSE is taken too.
const TissueNotice = "tissue_LICENSE.txt"

// LoadTissue reads the files *label-{GM,WM,CSF}_probseg.nii.gz in a folder. Of
// several whole sets it takes the smallest, since 2 mm is enough. If there is
// none, the error is fs.ErrNotExist.
func LoadTissue(dir string) (*connectome.Tissue, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	sets, sizes := map[string]map[string]string{}, map[string]int64{}
	for _, entry := range entries {
		match := tissueFile.FindStringSubmatch(entry.Name())
		// A pipeline writes maps of each person under the same names.
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); match != nil && err == nil && !strings.HasPrefix(match[1], "sub-") && !strings.HasPrefix(match[1], ".") {
			if sets[match[1]] == nil {
				sets[match[1]] = map[string]string{}
			}
			sets[match[1]][strings.ToUpper(match[2])] = filepath.Join(dir, entry.Name())
			sizes[match[1]] += info.Size()
		}
	}
	maps.DeleteFunc(sets, func(_ string, files map[string]string) bool { return len(files) < 3 })
	if len(sets) == 0 {
		return nil, fmt.Errorf("%s lacks one of the tissue maps *label-{GM,WM,CSF}_probseg.nii.gz: %w", dir, fs.ErrNotExist)
	}
	files := sets[slices.MinFunc(slices.Sorted(maps.Keys(sets)), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })]
	t := new(connectome.Tissue)
	for _, m := range tissuesOf(t) {
		if err := loadProbabilities(t, m.levels, files[m.label]); err != nil {
			return nil, fmt.Errorf("%s: %w", files[m.label], err)
		}
	}
	for _, name := range []string{TissueNotice, "LICENSE"} {
		const mostBytes = 16 << 10
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil && t.Notice == "" && len(text) <= mostBytes {
			t.Notice = string(text)
		}
	}
	return t, nil
}

// UseTissue gives an atlas the maps in dir, in place of any that it has. An empty dir changes nothing.
func UseTissue(atlas *connectome.Atlas, dir string) (err error) {
	if dir == "" {
		return nil
	}
	if atlas.Volume == nil {
		return fmt.Errorf("tissue maps are of no use without the image of the %s atlas: give it with --atlas", atlas.Name)
	}
	atlas.Tissue, err = LoadTissue(dir)
	return err
}

type tissueMap struct {
	label  string
	levels *packed.Slice[int8]
}

func tissuesOf(t *connectome.Tissue) []tissueMap {
	return []tissueMap{{"GM", &t.Grey}, {"WM", &t.White}, {"CSF", &t.Fluid}}
}

func loadProbabilities(t *connectome.Tissue, levels *packed.Slice[int8], path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	image, err := nifti.NewReader(file)
	if err != nil {
		return err
	}
	values, err := image.Next()
	if err != nil {
		return err
	}
	v := volume.Grid{Size: image.Size, Affine: image.Affine}.New()
	largest := kernel.ToSingles(v.Data, values)
	if image.Volumes > 1 || image.Space == nifti.Unknown || min(v.Size[0], v.Size[1], v.Size[2]) < 2 || !(largest > 0.5 && largest < 256) {
		return errors.New("it is not one volume of probabilities with an orientation")
	}
	// A finer grid would only make the pack larger.
	if v.Spacing(0) < 1.5 {
		v = v.Smooth(0.7).Resample(volume.Grid{Size: [3]int{(v.Size[0] + 1) / 2, (v.Size[1] + 1) / 2, (v.Size[2] + 1) / 2}, Affine: v.Affine.After(volume.Scaling(2))})
	}
	if t.Size == [3]int{} {
		t.Size, t.Affine = v.Size, v.Affine
	} else if t.Size != v.Size || t.Affine != v.Affine {
		return errors.New("it is on another grid than the other tissue maps")
	}
	*levels = make([]int8, len(v.Data))
	kernel.Quantize(*levels, v.Data, 127/max(largest, 1), 0, 0) // some maps are in per cent, or bytes
	return nil
}

// WriteTissue saves maps, if there are any, beside the atlas that [Write] saved in dir.
func WriteTissue(dir string, t *connectome.Tissue) error {
	if dir = filepath.Join(dir, resources); t == nil {
		return nil
	}
	for _, m := range tissuesOf(t) {
		values := make([]float32, len(*m.levels))
		kernel.Dequantize(values, *m.levels, 1.0/127, 0)
		var file bytes.Buffer
		zipped := gzip.NewWriter(&file)
		if err := errors.Join(nifti.Write(zipped, nifti.Header{Size: t.Size, Volumes: 1, Affine: t.Affine, Space: nifti.MNI}, values), zipped.Close()); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "label-"+m.label+"_probseg.nii.gz"), file.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, TissueNotice), []byte(t.Notice), 0o644)
}
