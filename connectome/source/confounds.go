package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/connectome/denoise"
)

// How the names of a run's tables end, after the entities of its acquisition.
var (
	confoundsTables = []string{"desc-confounds_timeseries.tsv", "desc-confounds_regressors.tsv"} // fMRIPrep
	motionTables    = []string{
		"motion.tsv", "desc-filtered_motion.tsv", // XCP-D
		"desc-FDPower_motion.1D", "framewiseDisplacementPower.1D", "framewise-displacement-power.1D", // C-PAC
	}
	outlierTables = []string{"outliers.tsv"} // XCP-D
)

// confounds reads the tables beside a run. regressors says whether they are for
// denoising it, and not only a record of its motion.
func (r Run) confounds() (c *denoise.Confounds, regressors bool, err error) {
	c = new(denoise.Confounds)
	if r.Folder == nil || r.Entity("sub") == "" {
		return c, false, nil
	}
	err = r.readTable(slices.Concat(confoundsTables, motionTables), func(name string, table io.Reader) error {
		var description io.Reader
		if stem, isTSV := strings.CutSuffix(name, ".tsv"); isTSV {
			if file, err := r.Folder.Open(stem + ".json"); err == nil {
				defer file.Close()
				description = withoutMark(file)
			}
		}
		read, err := denoise.ReadTable(table, description)
		if err == nil {
			c = read
			regressors = strings.Contains(name, "desc-confounds_") && slices.ContainsFunc(c.Motion[:], func(x []float64) bool { return x != nil })
		}
		return err
	})
	if err == nil {
		err = r.readTable(outlierTables, func(_ string, table io.Reader) (err error) {
			c.Censored, err = denoise.ReadOutliers(table)
			return err
		})
	}
	return c, regressors, err
}

// readTable reads the first of those tables that the run has, if any.
func (r Run) readTable(endings []string, read func(name string, table io.Reader) error) error {
	// The echoes and parts of one run share their tables.
	own := r.nameWith(func(key string) bool { return acquisitionEntities[key] })
	shared := r.nameWith(func(key string) bool { return acquisitionEntities[key] && key != "echo" && key != "part" })
	for _, prefix := range slices.Compact([]string{own, shared}) {
		for _, ending := range endings {
			file, err := r.Folder.Open(prefix + ending)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err == nil {
				err = errors.Join(read(prefix+ending, file), file.Close())
			}
			if errors.Is(err, denoise.ErrOtherTable) && slices.Contains(confoundsTables, ending) {
				continue // C-PAC gives its own regressors fMRIPrep's name
			} else if err != nil {
				return fmt.Errorf("its side file *_%s cannot be read: %s", ending, Cause(err))
			}
			return nil
		}
	}
	return nil
}
