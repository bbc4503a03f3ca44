package prepare

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/version"
)

const datasetName = "Region series prepared by boldbox"

type description struct {
	Name, BIDSVersion, DatasetType string
	GeneratedBy                    []generator
}

type generator struct{ Name, Version string }

// describe writes the files that the whole dataset shares. It never takes over another dataset's folder.
func (d Dataset) describe() error {
	path := filepath.Join(d.Dir, "dataset_description.json")
	if content, err := os.ReadFile(path); err == nil {
		var existing description
		if json.Unmarshal(content, &existing) != nil || existing.Name != datasetName {
			return fmt.Errorf("%s holds another dataset: give prepare a folder of its own", d.Dir)
		}
	}
	if err := writeJSON(path, description{datasetName, "1.10.1", "derivative", []generator{{"boldbox", version.String()}}}); err != nil {
		return err
	}
	return errors.Join(writeFile(filepath.Join(d.Dir, ".bidsignore"), []byte(Page+"\nlogs/\nResources/\n")), d.writeAtlas())
}

// writeAtlas saves the atlas where training looks for it, under the name that the series bear.
func (d Dataset) writeAtlas() error {
	if d.Atlas.Volume == nil {
		return nil
	}
	draft, err := os.MkdirTemp(d.Dir, ".tmp-atlas")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	atlas := *d.Atlas
	atlas.Name = d.atlasLabel()
	if err := atlasfile.Write(draft, &atlas); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(draft), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(draft, name))
		if err != nil {
			return err
		}
		return writeFile(filepath.Join(d.Dir, name), content)
	})
}
