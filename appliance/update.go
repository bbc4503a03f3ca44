package appliance

import (
	"context"
	"fmt"
	"io/fs"
	"log"

	"github.com/boldbox/boldbox/appliance/firmware"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
)

const maxFirmware = 4 // files on one volume

// InstallFirmware returns the Errand that offers a stick's firmware to the updater.
func InstallFirmware(updater *firmware.Updater, logger *log.Logger) Errand {
	return func(ctx context.Context, volume *stick.Volume, report func(display.Progress)) (notices []display.Notice) {
		names := findFiles(volume.Root.FS(), firmware.Takes)
		if len(names) > maxFirmware {
			logger.Print("firmware refused: too many on one stick")
			return []display.Notice{{Health: display.Failing, Title: "No update was installed",
				Detail: fmt.Sprintf("The stick holds %d updates, and the limit is %d.", len(names), maxFirmware)}}
		}
		for _, name := range names {
			report(display.Progress{Step: "Installing an update", File: name})
			notices = append(notices, offerFirmware(ctx, updater, volume.Root.FS(), name, logger))
		}
		return notices
	}
}

func offerFirmware(ctx context.Context, updater *firmware.Updater, fsys fs.FS, name string, logger *log.Logger) display.Notice {
	var release firmware.Release
	data, err := readUpTo(fsys, name, firmware.MaxSize, fmt.Errorf("the firmware is %w", firmware.ErrTooLarge))
	if err == nil {
		release, err = updater.Take(ctx, data)
	}
	switch {
	case err != nil:
		logger.Print("firmware refused: ", firmware.Cause(err))
		return firmwareRefused(name, err)
	case release != updater.Status().Pending:
		return display.Notice{Health: display.Absent, Title: "Update already installed", Detail: fmt.Sprintf("The device runs version %s.", release.Version)}
	}
	logger.Print("firmware installed: ", release)
	return display.Notice{Health: display.Healthy, Title: "Update installed",
		Detail: fmt.Sprintf("Once the stick is out, the device restarts with version %s. Leave it switched on.", release.Version)}
}

// RefuseFirmware returns the Errand of a card that cannot be updated.
func RefuseFirmware(cause error) Errand {
	return func(_ context.Context, volume *stick.Volume, _ func(display.Progress)) (notices []display.Notice) {
		if names := findFiles(volume.Root.FS(), firmware.Takes); len(names) > 0 {
			notices = append(notices, firmwareRefused(names[0], cause))
		}
		return notices
	}
}

func firmwareRefused(name string, cause error) display.Notice {
	return display.Notice{Health: display.Failing, Title: "Update not installed", Detail: fmt.Sprintf("%s: %v.", name, cause)}
}
