package maintenance

import (
	"context"
	"fmt"
	"log"

	"github.com/boldbox/boldbox/display"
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
		Detail: fmt.Sprintf("%s (%s) scores %s scans.", change.Pack.Name, change.Pack.ID(), change.Pack.Atlas.Name)}
	switch {
	case !change.Installed:
		notice.Health, notice.Title = display.Absent, "Pack already installed"
	case change.RollBack:
		notice.Title = "Pack rolled back"
	}
	if change.Pack.Cohort.Simulated {
		notice.Detail += " It was trained on simulated data."
	}
	return notice
}
