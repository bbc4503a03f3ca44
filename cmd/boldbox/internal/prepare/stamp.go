package prepare

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/version"
)

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// settings sums up all that a series depends on, other than its run.
func (d Dataset) settings() string {
	return checksum(fmt.Appendln(nil, version.String(), d.Preparation.Strategy, d.Atlas.Regions, d.Atlas.Volume, d.Atlas.Tissue))
}

// stamp sums up the settings, a run's file and its side files. Files count by
// their size and time, as for make, so that resuming reads no image.
func stamp(settings string, run source.Run) string {
	sidecar, _ := run.Sidecar() // a damaged one refuses the run, which is then not kept
	text := fmt.Appendln(nil, settings, filepath.Base(run.Name), run.Preparation(), sidecar)
	for _, name := range run.Exported() {
		if info, err := run.Stat(name); err == nil {
			text = fmt.Appendln(text, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	if run.Folder == nil {
		return checksum(text)
	}
	entries, _ := fs.ReadDir(run.Folder, ".")
	for _, entry := range entries {
		if !belongsTo(run, entry.Name()) {
			continue
		}
		if info, err := fs.Stat(run.Folder, entry.Name()); err == nil { // through a link, as DataLad makes
			text = fmt.Appendln(text, entry.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return checksum(text)
}

// belongsTo reports whether a file in a run's folder is the run's own, or may describe it.
func belongsTo(run source.Run, name string) bool {
	if run.Entity("sub") == "" {
		return strings.HasPrefix(name, fileEnding.ReplaceAllString(filepath.Base(run.Name), ""))
	}
	file := source.Run{Name: name}
	return file.Entity("sub") != "" && !slices.ContainsFunc(acquisitionEntities, func(key string) bool {
		return file.Entity(key) != "" && file.Entity(key) != run.Entity(key)
	})
}
