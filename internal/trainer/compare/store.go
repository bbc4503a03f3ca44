package compare

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/durable"
)

// storeDir keeps each result under a digest of all that went into it.
const storeDir = "finished"

// contents sum up a set.
type contents struct {
	digest [sha256.Size]byte
	scans  int
}

// digestSettings covers all that rows must share to stand in one table.
func (c *Comparison) digestSettings() ([sha256.Size]byte, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %d %d\n", c.Settings, c.Seed, c.Epochs)
	err := c.hashInputs(hash)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func (c *Comparison) hashInputs(hash io.Writer) error {
	for _, path := range c.Inputs {
		if err := hashFile(hash, "", path); err != nil {
			return err
		}
	}
	return nil
}

// digest covers the contents of a set's scans, its atlas and the shared inputs.
func (c *Comparison) digest(ctx context.Context, set Set) (contents, error) {
	hash := sha256.New()
	atlas, err := atlasfile.Find(set.Atlas, set.Dir)
	if err == nil {
		fmt.Fprintln(hash, atlas.Name, atlas.Regions)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return contents{}, err
	}
	if err := c.hashInputs(hash); err != nil {
		return contents{}, err
	}
	scans, err := scanfile.Find(os.DirFS(set.Dir))
	for i := 0; i < len(scans) && err == nil; i++ {
		err = errors.Join(ctx.Err(), hashFile(hash, scans[i], filepath.Join(set.Dir, scans[i])))
	}
	return contents{[sha256.Size]byte(hash.Sum(nil)), len(scans)}, err
}

func hashFile(hash io.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(hash, file)
	fmt.Fprintf(hash, "%q %d\n", name, size)
	return err
}

func (c *Comparison) storePath(cell *Cell) string {
	key := fmt.Appendf(nil, "%q %q %q %d %d", c.contents[cell.Set].digest, c.Settings, cell, c.Seed, c.Epochs)
	return filepath.Join(c.Dir, storeDir, fmt.Sprintf("%x.cbor", sha256.Sum256(key)))
}

// loadResult returns nil unless an earlier run left a sound result.
func (c *Comparison) loadResult(cell *Cell) *Result {
	var r Result
	data, err := os.ReadFile(c.storePath(cell))
	if err != nil || cbor.Unmarshal(data, &r) != nil || len(r.Figures) != len(precisionsOf[cell.Training]) {
		return nil
	}
	return &r
}

func (c *Comparison) remember(cell *Cell) error {
	data, err := cbor.Marshal(cell.Result)
	if err != nil {
		return err
	}
	return durable.Replace(c.storePath(cell), data, 0o644)
}
