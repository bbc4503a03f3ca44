package nifti

import "github.com/boldbox/boldbox/internal/element"

const (
	typeInt16   = 4
	typeInt32   = 8
	typeFloat32 = 16
	typeUint16  = 512
)

// formats holds the standard's real data types, by code.
var formats = map[int16]element.Format{
	2:           element.Uint8,
	256:         element.Int8,
	typeInt16:   element.Int16,
	typeUint16:  element.Uint16,
	typeInt32:   element.Int32,
	768:         element.Uint32,
	1024:        element.Int64,
	1280:        element.Uint64,
	typeFloat32: element.Float32,
	64:          element.Float64,
}
