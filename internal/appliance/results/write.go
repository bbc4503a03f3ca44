package results

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
)

// SaveNumbered writes a new file such as dir/prefix-0001.log, and returns its path.
func SaveNumbered(volume *stick.Volume, dir, prefix, extension string, text []byte) (string, error) {
	if err := volume.AllowWrites(); err != nil {
		return "", err
	}
	entries, err := fs.ReadDir(volume.Root.FS(), dir)
	if err != nil {
		return "", err
	}
	// A partial file, left by an early pull, also uses up its number.
	taken := map[string]bool{}
	for _, entry := range entries {
		stem, _, _ := strings.Cut(strings.ToLower(entry.Name()), ".")
		taken[stem] = true
	}
	for n := 1; ; n++ {
		if stem := fmt.Sprintf("%s-%04d", prefix, n); !taken[stem] {
			name := path.Join(dir, stem+extension)
			return name, writeWhole(volume, name, text)
		}
	}
}

// writeWhole gives a file its name only once its content is on the stick.
func writeWhole(volume *stick.Volume, name string, content []byte) error {
	root, partial := volume.Root, name+".partial"
	file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil {
		err = volume.Sync(file)
	}
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err == nil {
		// On FAT the new name is an empty file until this fills in its entry.
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = root.Remove(partial) // gives a full stick its room back
	}
	return err
}

// WhyNotSaved completes the sentence "The results were not saved: ".
func WhyNotSaved(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return "the stick is full"
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return "the stick is read-only"
	case errors.Is(err, syscall.EIO):
		return "the stick is damaged and needs repairing on a computer"
	case errors.Is(err, syscall.ENOTDIR):
		return "a file named " + Folder + " is in the way"
	}
	cause, _, _ := strings.Cut(source.Cause(err), "\n")
	return "the stick could not be written (" + cause + ")"
}
