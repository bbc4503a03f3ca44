package modelpack

import "github.com/boldbox/boldbox/connectome"

// An Input is a form of scan. A pack that reads one form reads the lesser ones too.
type Input int

// The inputs, from the most processed to the least.
const (
	Vectors Input = iota
	Series        // and correlation matrices
	Images        // that a pipeline has put in MNI space
	Exports       // from the scanner
)

// Reads returns the least processed form of scan that the pack can score.
func (p *Pack) Reads() Input {
	switch {
	case p.Recipe.Method == connectome.Given:
		return Vectors
	case p.Atlas.Volume == nil:
		return Series
	case p.Atlas.Tissue == nil:
		return Images
	}
	return Exports
}
