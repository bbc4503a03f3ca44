package maintenance

import (
	"context"
	"fmt"
	"log"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
)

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
