//go:build !linux

package keyboard

import "os"

func grab(*os.File) {}
