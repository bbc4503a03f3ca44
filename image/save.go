package image

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/durable"
)

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// CheckTarget reports why Save would refuse a path. It accepts a new file and an
// earlier image, so that a slip of the hand costs neither a disk nor a document.
func CheckTarget(path string) error {
	if slices.Contains([]string{".zip", ".zst", ".bz2", ".7z"}, extension(path)) {
		return fmt.Errorf("%s: an image's name ends in .img, .img.gz or .img.xz", path)
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder: name the image file", path)
	case err == nil && !info.Mode().IsRegular(), filepath.Dir(path) == "/dev":
		return fmt.Errorf("%s is a device: write an image file, and flash that with Raspberry Pi Imager", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || info.Size() == 0:
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var disk io.Reader = bufio.NewReader(f)
	if format, ok := compressions[extension(path)]; ok {
		disk, err = format.newReader(disk)
	}
	if err != nil || !isCard(disk) {
		return fmt.Errorf("%s exists and is no boldbox image: choose another name, or remove it", path)
	}
	return nil
}

// Save writes the card's image, which appears whole or not at all. A name that
// ends in .gz or .xz is compressed, and any other file is sparse. Only its owner
// may read it, since it may hold a site's key.
func (c Card) Save(ctx context.Context, path string) error {
	if err := CheckTarget(path); err != nil {
		return err
	}
	format, compressed := compressions[extension(path)]
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	result, err := durable.NewDraft(path)
	if err != nil {
		return err
	}
	defer result.Discard()
	if err := result.Truncate(cardSize); err != nil {
		return err
	}
	disk := newSparseFile(result.File)
	if err := c.write(disk); err != nil {
		return err
	}
	if compressed {
		if result, err = durable.NewDraft(path); err != nil {
			return err
		}
		defer result.Discard()
		if err := format.write(ctx, result, disk, cardSize, c.Progress); err != nil {
			return err
		}
	}
	if err := errors.Join(result.Sync(), ctx.Err()); err != nil { // the flush is slow, and may be interrupted
		return err
	}
	return result.Commit(0o600)
}

// sparseFile skips writes that change nothing, so that zeros stay holes.
type sparseFile struct {
	*os.File
	touched map[int64]bool // the pieces that are not all holes, by number
}

func newSparseFile(f *os.File) sparseFile { return sparseFile{f, map[int64]bool{}} }

// Flush does nothing, since Save flushes an image once, at its end.
func (sparseFile) Flush() error { return nil }

func (f sparseFile) WriteAt(p []byte, offset int64) (written int, err error) {
	old := make([]byte, min(len(p), 64<<10))
	for chunk := range slices.Chunk(p, 64<<10) {
		at := offset + int64(written)
		if _, err := f.ReadAt(old[:len(chunk)], at); err != nil {
			return written, err
		}
		if !bytes.Equal(old[:len(chunk)], chunk) {
			f.touched[at/pieceSize], f.touched[(at+int64(len(chunk))-1)/pieceSize] = true, true
			if _, err := f.File.WriteAt(chunk, at); err != nil {
				return written, err
			}
		}
		written += len(chunk)
	}
	return written, nil
}
