package scanfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"regexp"

	"github.com/boldbox/boldbox/internal/connectome/dicom"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

var (
	afniHeader = regexp.MustCompile(`^\s*type\s*=\s*\w+-attribute`)
	// The second number of an AFNI dataset's rank counts its volumes.
	afniOneVolume = regexp.MustCompile(`name\s*=\s*DATASET_RANK\s+count\s*=\s*\d+\s+3\s+1\s`)
)

// foreignFormat names a format that may hold a scan and is not read. It returns nil for any other.
func foreignFormat(start []byte) error {
	const analyzeBytes = 348
	opens := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case isOtherArchive(start):
		return errOtherArchive
	case dicom.Detect(start):
		return errors.New("one DICOM file is not a run: give the folder that holds the whole series")
	case opens("\x89HDF\r\n"):
		return errors.New("an HDF5 file cannot be read: save the regions' time series as text, .npy or .mat (save -v7), or an image as .nii")
	case opens("<") && bytes.Contains(start, []byte("GIFTI")):
		return errors.New("a GIFTI surface file cannot be read: give the regions' time series, or a volume in MNI space")
	case afniHeader.Match(start), bytes.Contains(start, []byte("<AFNI_dataset")):
		return errors.New("an AFNI dataset cannot be read: convert it with 3dAFNItoNIFTI, or give the output of 3dNetCorr or 3dROIstats")
	case len(start) == analyzeBytes && nifti.Detect(start):
		return errors.New("this is the header of a .hdr and .img pair: save the image as one .nii file")
	case mghVolumes(start) > 0:
		return errors.New("a FreeSurfer image cannot be read: convert it to .nii with mri_convert")
	case opens("CDF\x01"), opens("CDF\x02"), opens("NRRD0"), opens("# === DATA DESCRIPTION FILE"):
		return errors.New("a MINC, NRRD or PAR/REC image cannot be read: convert it to .nii")
	case bytes.Contains(start, []byte(" voxels]")) && maskaveLine.Match(start): // the pattern alone is slow on rows of numbers
		return errMaskave
	}
	return nil
}

// mghVolumes returns zero unless the file opens as FreeSurfer's images do.
func mghVolumes(start []byte) uint32 {
	var h struct{ Version, X, Y, Z, Volumes, Type uint32 }
	if _, err := binary.Decode(start, binary.BigEndian, &h); err != nil || h.Version != 1 || h.X == 0 || h.Y == 0 || h.Z == 0 || h.Type > 10 {
		return 0
	}
	return h.Volumes
}

// isForeignVolume knows an AFNI or FreeSurfer image without a time axis.
func isForeignVolume(src io.Reader) bool {
	const headerBytes = 256 << 10 // AFNI's history may come first
	start, _ := io.ReadAll(io.LimitReader(src, headerBytes))
	return mghVolumes(start) == 1 || afniOneVolume.Match(start)
}
