package maintenance

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/results"
)

// logRequest is the folder or file by which a stick asks for the log.
const logRequest = "boldbox-log"

// ExportLog returns the Task that copies the log to a stick that asks for it.
func ExportLog(text func() []byte) Task {
	return func(_ context.Context, volume *stick.Volume, report func(display.Progress)) ([]display.Notice, error) {
		entries, _ := fs.ReadDir(volume.Root.FS(), ".") // the search for scans reports a failure
		i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool {
			// Windows adds .txt to a new file, and hides that it did.
			return strings.TrimSuffix(strings.ToLower(entry.Name()), ".txt") == logRequest
		})
		if i < 0 {
			return nil, nil
		}
		dir := "."
		if entries[i].IsDir() {
			dir = entries[i].Name()
		}
		report(display.Progress{Step: "Saving the log"})
		name, err := results.SaveNumbered(volume, dir, logRequest, ".log", text())
		if err != nil {
			return []display.Notice{{Health: display.Failing, Title: "Log not saved", Detail: "It was not saved: " + results.WhyNotSaved(err) + "."}}, err
		}
		return []display.Notice{{Health: display.Healthy, Title: "Log saved", Detail: name + " holds no patient data."}}, nil
	}
}
