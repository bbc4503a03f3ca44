// Package maintenance handles the files on a stick that are not scans. Give the
// appliance [InstallPacks], [InstallFirmware], [ExportLog] or a [Task] of your own.
package maintenance

import (
	"context"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
)

// A Task is run on each volume before any scan is scored, on the stick's
// goroutine, and ctx ends when the stick goes. A notice whose Health is Absent
// shows only if there are no scans. The notices word any error for the screen.
type Task func(ctx context.Context, volume *stick.Volume, report func(display.Progress)) ([]display.Notice, error)
