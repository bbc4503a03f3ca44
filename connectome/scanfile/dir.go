package scanfile

import (
	"io/fs"

	"github.com/boldbox/boldbox/internal/filename"
)

// Dir is [os.DirFS] for a folder of scans. It also opens the files whose names
// are not UTF-8, by a name in which each such byte is written as in "caf%E9".
func Dir(path string) fs.FS { return filename.Dir(path) }
