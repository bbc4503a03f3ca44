package results

import (
	"errors"
	"io/fs"

	"github.com/boldbox/boldbox/appliance/stick"
)

// SaveValidation writes a validation's report into the results folder, and returns its path.
func SaveValidation(volume *stick.Volume, pdf []byte) (string, error) {
	if _, err := fs.Stat(volume.Root.FS(), Folder); errors.Is(err, fs.ErrNotExist) {
		if err := volume.Mkdir(Folder); err != nil {
			return "", err
		}
	}
	return SaveNumbered(volume, Folder, "validation", ".pdf", pdf)
}
