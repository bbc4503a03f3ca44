package maintenance

import (
	"context"
	"fmt"
	"log"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
)

var packFiles = fileKind{
	matches: packstore.IsFileName, maxFiles: 16, maxSize: packstore.MaxSize, tooLarge: packstore.ErrTooLarge,
	noun: "pack", step: "Checking a model pack", refused: "Pack not installed",
	logged: "pack", cause: packstore.Cause,
}

// InstallPacks returns the Task that hands a stick's packs and roll-backs to the store.
func InstallPacks(store *packstore.Store, logger *log.Logger) Task {
	return packFiles.installTask(logger, func(_ context.Context, data []byte) (display.Notice, error) {
		change, err := store.Install(data)
		if err != nil {
			return display.Notice{}, err
		}
		if change.Installed {
			logger.Print("pack installed ", change.Pack.ID())
		} else {
			logger.Print("pack unchanged ", change.Pack.ID())
		}
		return packNotice(change), nil
	})
}

func packNotice(change packstore.Change) display.Notice {
	notice := display.Notice{Health: display.Healthy, Title: "Pack installed",
		Detail: fmt.Sprintf("%s (%s) scores %s scans for %s.", change.Pack.Name, change.Pack.ID(), change.Pack.Atlas.Name, change.Pack.Target.Name())}
	switch {
	case !change.Installed:
		notice.Health, notice.Title = display.Absent, "Pack already installed"
	case change.RollBack:
		notice.Title = "Pack rolled back"
	}
	if !change.Pack.Record.BeatsChance() {
		notice.Detail += " It is not shown to beat chance."
	}
	if change.Pack.Cohort.Simulated {
		notice.Detail += " It was trained on simulated data."
	}
	return notice
}

var firmwareFiles = fileKind{
	matches: firmware.IsFileName, maxFiles: 4, maxSize: firmware.MaxSize, tooLarge: firmware.ErrTooLarge,
	noun: "update", step: "Installing an update", refused: "Update not installed",
	logged: "firmware", cause: firmware.Cause,
}

// InstallFirmware returns the Task that hands a stick's firmware to the updater.
func InstallFirmware(updater *firmware.Updater, logger *log.Logger) Task {
	return firmwareFiles.installTask(logger, func(ctx context.Context, data []byte) (display.Notice, error) {
		release, err := updater.Install(ctx, data)
		if err != nil {
			return display.Notice{}, err
		}
		if release != updater.Status().Pending {
			return display.Notice{Health: display.Absent, Title: "Update already installed",
				Detail: fmt.Sprintf("The device runs version %s.", release.Version)}, nil
		}
		logger.Print("firmware installed: ", release)
		return display.Notice{Health: display.Healthy, Title: "Update installed",
			Detail: fmt.Sprintf("Once the stick is out, the device restarts with version %s. Leave it switched on.", release.Version)}, nil
	})
}

// RefuseFirmware returns the Task of a card that cannot be updated.
func RefuseFirmware(cause error) Task {
	return func(_ context.Context, volume *stick.Volume, _ func(display.Progress)) ([]display.Notice, error) {
		if names := findFiles(volume.Root.FS(), firmware.IsFileName); len(names) > 0 {
			return []display.Notice{firmwareFiles.refusal(names[0], cause)}, cause
		}
		return nil, nil
	}
}
