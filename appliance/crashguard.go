package appliance

import (
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/display"
)

var crashedFault = display.Fault{
	Title:  "The device had to restart",
	Detail: "It stopped while this stick was in. A file on it may be too large for the device, or damaged.",
	Action: "Pull the stick out and plug it in again. If this happens again, try half of its files at a time.",
}

// crashMarks is a folder with a mark for each stick that is in. A mark that is
// already there was left by a crash, which that stick may have caused. Failures
// are ignored: they cost only this protection.
type crashMarks string

// mark reports whether the stick had a mark already.
func (s crashMarks) mark(id string) bool {
	if s == "" {
		return false
	}
	_ = os.MkdirAll(string(s), 0o700)
	return os.IsExist(os.Mkdir(filepath.Join(string(s), id), 0o700))
}

func (s crashMarks) clear(id string) {
	if s != "" {
		_ = os.Remove(filepath.Join(string(s), id))
	}
}
