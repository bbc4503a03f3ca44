//go:build modules

package image

// These modules hold boot files and no code. Importing them keeps their versions
// in go.mod, and the build tag spares a download to those who make no card.
import (
	_ "github.com/gokrazy/firmware"
	_ "github.com/gokrazy/kernel.rpi"
)
