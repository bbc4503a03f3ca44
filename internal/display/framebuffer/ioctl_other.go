//go:build !linux

package framebuffer

import (
	"errors"
	"os"
)

func readLayout(*os.File) (layout, error) { return layout{}, errors.ErrUnsupported }

func silenceConsole() error { return errors.ErrUnsupported }
