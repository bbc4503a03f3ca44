package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Terms says what the data may be used for, and whom to credit.
const Terms = `ABIDE I is for non-commercial research, under the Creative Commons
Attribution-NonCommercial-ShareAlike licence. Its makers ask you to register with
NITRC and the 1000 Functional Connectomes Project, to name the sites that you use,
and to acknowledge their funding:
  https://fcon_1000.projects.nitrc.org/indi/abide/abide_I.html
Cite the ABIDE consortium (Di Martino et al. 2014, Molecular Psychiatry 19:659)
and the Preprocessed Connectomes Project (Craddock et al. 2013, Neuroinformatics 2013).`

const (
	// Official is the address of the Preprocessed Connectomes Project's tree.
	Official = "https://s3.amazonaws.com/fcp-indi/data/Projects/ABIDE_Initiative"
	// Table is the name of the table of subjects, at the top of the tree.
	Table = "Phenotypic_V1_0b_preprocessed1.csv"
	// MaxFileBytes limits every file. A scan has a few megabytes at most.
	MaxFileBytes = 32 << 20
)

var (
	pipelines  = []string{"ccs", "cpac", "dparsf", "niak"}
	strategies = []string{"filt_global", "filt_noglobal", "nofilt_global", "nofilt_noglobal"}
	atlases    = []string{"aal", "cc200", "cc400", "dosenbach160", "ez", "ho", "tt"}
)

// A Set is all subjects' time series, preprocessed in one way.
type Set struct{ Pipeline, Strategy, Atlas string }

// Dir is the set's folder in the tree, with slashes.
func (s Set) Dir() string { return path.Join("Outputs", s.Pipeline, s.Strategy, "rois_"+s.Atlas) }

// Sets returns every combination of the names.
func Sets(pipeline, strategy, atlas []string) ([]Set, error) {
	pipeline, badPipeline := choose("pipeline", pipeline, pipelines)
	strategy, badStrategy := choose("strategy", strategy, strategies)
	atlas, badAtlas := choose("atlas", atlas, atlases)
	var sets []Set
	for _, p := range pipeline {
		for _, s := range strategy {
			for _, a := range atlas {
				sets = append(sets, Set{p, s, a})
			}
		}
	}
	return sets, errors.Join(badPipeline, badStrategy, badAtlas)
}

func choose(kind string, names, known []string) (chosen []string, err error) {
	for _, name := range names {
		if name = strings.ToLower(name); !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no %s %q: choose from %s", kind, name, strings.Join(known, ", "))
		}
		if !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	return chosen, nil
}

// A file is a path in the tree, and a test that tells it from a cut copy or an error page.
type file struct {
	path  string
	check func(data []byte) error
}

func (s Set) scan(id string) file {
	return file{path.Join(s.Dir(), id+"_rois_"+s.Atlas+".1D"), checkScan}
}

func atlasFiles(atlas string) []file {
	image, table := atlas, atlas
	switch atlas {
	case "cc200", "cc400":
		table = strings.ToUpper(atlas) + "_ROI"
	case "dosenbach160":
		image, table = "dos160", "dos160"
	}
	return []file{{"Resources/" + image + "_roi_atlas.nii.gz", checkImage}, {"Resources/" + table + "_labels.csv", checkText}}
}

func checkText(data []byte) error {
	if !strings.HasPrefix(http.DetectContentType(data), "text/plain") || !bytes.Contains(bytes.TrimSpace(data), []byte("\n")) {
		return errors.New("it is not a table, and may be an error page")
	}
	return nil
}

func checkScan(data []byte) error {
	if err := checkText(data); err != nil {
		return err
	}
	lines := bytes.Split(bytes.TrimSpace(data), []byte("\n"))
	last := bytes.Fields(lines[len(lines)-1])
	if _, err := strconv.ParseFloat(string(last[len(last)-1]), 64); err != nil || len(last) != len(bytes.Fields(lines[len(lines)-2])) {
		return errors.New("it does not end in a whole row of numbers")
	}
	return nil
}

func checkImage(data []byte) error {
	image, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(image, 8*MaxFileBytes))
	}
	if err != nil {
		return fmt.Errorf("it is not a whole compressed image: %w", err)
	}
	return nil
}
