package training

import (
	"context"
	"io/fs"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// validationMemory is how many bytes a validation folder's scans may take.
const validationMemory = 256 << 20

// FindValidation returns the validation folders at the top of a volume.
func FindValidation(volume fs.FS) []*Folder { return find(volume, "validation") }

// Validate tests a pack on the folder's scans. An error may name a patient.
func (f *Folder) Validate(ctx context.Context, pack *modelpack.Pack, progress func(done, total int)) (*trainer.Validation, error) {
	if f.err != nil {
		return nil, f.err
	}
	c, err := f.read(ctx, pack.Atlas, validationMemory, cohort.Options{Pack: pack, Progress: progress})
	if err != nil {
		return nil, err
	}
	return trainer.Validate(pack, c), nil
}
