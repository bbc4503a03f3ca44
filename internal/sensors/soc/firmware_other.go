//go:build !linux

package soc

import "errors"

func askFirmware() (uint32, error) { return 0, errors.ErrUnsupported }
