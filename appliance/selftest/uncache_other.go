//go:build !linux

package selftest

import (
	"errors"
	"os"
)

func uncache(*os.File) error { return errors.ErrUnsupported }
