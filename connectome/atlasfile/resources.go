package atlasfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// How the Preprocessed Connectomes Project (PCP) lays out its atlases.
const (
	resources   = "Resources"
	imageSuffix = "_roi_atlas"
	tableSuffix = "_labels"
	// PCP calls this atlas one thing in its scans and another in its resources.
	dosenbach, dosenbachFile = "dosenbach160", "dos160"
)

var (
	imageExtension = regexp.MustCompile(`(?i)\.nii(\.gz)?$`)
	plainName      = regexp.MustCompile(`^[\pL\pN][\pL\pN ._+-]*$`)
)

func stem(file string) string {
	return imageExtension.ReplaceAllString(file, "")
}

func atlasName(file string) string {
	name := strings.TrimSuffix(stem(file), imageSuffix)
	if name == dosenbachFile {
		return dosenbach
	}
	return name
}

// Find loads an atlas from nearDir or the nearest of its parents that has it. In
// a Resources folder, that is one of PCP's (aal, cc200, cc400, dosenbach160, ez,
// ho, tt) or one that [Write] saved. Elsewhere it is an image with a BIDS name,
// as in XCP-D's atlases folder. Otherwise the error is fs.ErrNotExist.
func Find(name, nearDir string) (*connectome.Atlas, error) {
	dir, err := filepath.Abs(nearDir)
	if err != nil {
		return nil, err
	}
	for {
		// A parent that cannot be listed is no reason to stop looking.
		entries, _ := os.ReadDir(filepath.Join(dir, resources))
		for _, entry := range entries {
			if file := entry.Name(); imageExtension.MatchString(file) && strings.EqualFold(atlasName(file), atlasName(name)) {
				return Load(filepath.Join(dir, resources, file))
			}
		}
		if image := findBIDS(name, dir); image != "" {
			return Load(image)
		}
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("no %s or atlases folder in or above %s has the atlas %q: %w", resources, nearDir, name, fs.ErrNotExist)
		}
		dir = filepath.Dir(dir)
	}
}

// Write saves an atlas in dir's Resources folder, where [Find] will look.
func Write(dir string, atlas *connectome.Atlas) error {
	if err := checkWritable(atlas); err != nil {
		return err
	}
	image, err := encodeImage(atlas)
	if err != nil {
		return err
	}
	rows := [][]string{{"index", "name"}}
	for _, region := range atlas.Regions {
		rows = append(rows, []string{strconv.Itoa(region.Label), region.Name})
	}
	var table bytes.Buffer
	if err := csv.NewWriter(&table).WriteAll(rows); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, resources), 0o755); err != nil {
		return err
	}
	base := filepath.Join(dir, resources, atlas.Name)
	return errors.Join(
		os.WriteFile(base+tableSuffix+".csv", table.Bytes(), 0o644),
		os.WriteFile(base+imageSuffix+".nii.gz", image, 0o644))
}

// checkWritable refuses an atlas that would come back as another.
func checkWritable(atlas *connectome.Atlas) error {
	if err := atlas.Validate(); err != nil {
		return err
	}
	if !plainName.MatchString(atlas.Name) {
		return fmt.Errorf("atlas name %q cannot be a file's name", atlas.Name)
	}
	if atlas.Volume == nil {
		return fmt.Errorf("atlas %s has no volume to save", atlas.Name)
	}
	present := make([]bool, len(atlas.Regions)+1)
	for _, region := range atlas.Volume.Voxels {
		present[region] = true
	}
	previous := 0
	for i, region := range atlas.Regions {
		if region.Label <= previous || region.Label != int(int32(region.Label)) {
			return fmt.Errorf("atlas %s: label %d is not in ascending order from 1", atlas.Name, region.Label)
		}
		if !present[i+1] {
			return fmt.Errorf("atlas %s: label %d has no voxels", atlas.Name, region.Label)
		}
		previous = region.Label
	}
	return nil
}

func encodeImage(atlas *connectome.Atlas) ([]byte, error) {
	volume := atlas.Volume
	labels := make([]int32, len(volume.Voxels))
	for i, region := range volume.Voxels {
		if region > 0 {
			labels[i] = int32(atlas.Regions[region-1].Label)
		}
	}
	var image bytes.Buffer
	packer := gzip.NewWriter(&image)
	header := nifti.Header{Size: volume.Size, Volumes: 1, Affine: volume.Affine, Space: nifti.MNI}
	err := errors.Join(nifti.Write(packer, header, labels), packer.Close())
	return image.Bytes(), err
}
