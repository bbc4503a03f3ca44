package appliance

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"path"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/appliance/packstore"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// An Errand deals with something on a stick other than scans. It is run on each
// volume before any scan is scored, on the stick's goroutine, and ctx ends when
// the stick goes. A notice whose Health is Absent shows only if there are no scans.
type Errand func(ctx context.Context, volume *stick.Volume, report func(display.Progress)) []display.Notice

const (
	packDepth = 2  // folders below the top
	maxPacks  = 16 // on one volume
)

// installPacks is the Errand that offers a stick's packs and roll-backs to the store.
func installPacks(store *packstore.Store, logger *log.Logger) Errand {
	return func(ctx context.Context, volume *stick.Volume, report func(display.Progress)) (notices []display.Notice) {
		names := findFiles(volume.Root.FS(), packstore.Takes)
		if len(names) > maxPacks {
			logger.Print("pack refused: too many on one stick")
			return []display.Notice{{Health: display.Failing, Title: "No pack was installed",
				Detail: fmt.Sprintf("The stick holds %d packs, and the limit is %d.", len(names), maxPacks)}}
		}
		for _, name := range names {
			if ctx.Err() != nil {
				break
			}
			logger.Print("installing pack")
			report(display.Progress{Step: "Checking a model pack", File: name})
			change, err := installFile(store, volume.Root.FS(), name)
			switch {
			case err != nil:
				logger.Print("pack refused: ", packstore.Cause(err))
			case change.Installed:
				logger.Print("pack installed ", change.Pack.ID())
			default:
				logger.Print("pack unchanged ", change.Pack.ID())
			}
			notices = append(notices, packNotice(name, change, err))
		}
		return notices
	}
}

// findFiles passes over hidden files, the bin, links, and folders that cannot be read.
func findFiles(fsys fs.FS, takes func(name string) bool) (names []string) {
	_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, _ error) error {
		if name == "." {
			return nil
		}
		hidden := strings.ContainsAny(entry.Name()[:1], ".$")
		if entry.IsDir() && (hidden || strings.Count(name, "/") >= packDepth) {
			return fs.SkipDir
		}
		if !hidden && entry.Type().IsRegular() && takes(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func installFile(store *packstore.Store, fsys fs.FS, name string) (packstore.Change, error) {
	data, err := readUpTo(fsys, name, packstore.MaxSize, fmt.Errorf("the pack is %w", packstore.ErrTooLarge))
	if err != nil {
		return packstore.Change{}, err
	}
	return store.Install(data)
}

func readUpTo(fsys fs.FS, name string, limit int64, tooLarge error) ([]byte, error) {
	if info, err := fs.Stat(fsys, name); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read: %s", batch.Cause(err))
	}
	return data, nil
}

func packNotice(name string, change packstore.Change, err error) display.Notice {
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return display.Notice{Health: display.Failing, Title: "Pack not installed", Detail: name + ": " + cause + "."}
	}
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

// logRequest is the folder or file by which a stick asks for the log.
const logRequest = "boldbox-log"

// ExportLog returns the Errand that copies the log to a stick that asks for it.
func ExportLog(text func() []byte) Errand {
	return func(_ context.Context, volume *stick.Volume, report func(display.Progress)) []display.Notice {
		entries, _ := fs.ReadDir(volume.Root.FS(), ".") // the search for scans reports a failure
		i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool {
			// Windows adds .txt to a new file, and hides that it did.
			return strings.TrimSuffix(strings.ToLower(entry.Name()), ".txt") == logRequest
		})
		if i < 0 {
			return nil
		}
		dir := "."
		if entries[i].IsDir() {
			dir = entries[i].Name()
		}
		report(display.Progress{Step: "Saving the log"})
		name, err := SaveNumbered(volume, dir, logRequest, ".log", text())
		if err != nil {
			return []display.Notice{{Health: display.Failing, Title: "Log not saved", Detail: "It was not saved: " + whyNotSaved(err) + "."}}
		}
		return []display.Notice{{Health: display.Healthy, Title: "Log saved", Detail: name + " holds no patient data."}}
	}
}

// SaveNumbered writes a new file such as dir/prefix-0001.log, and returns its path.
func SaveNumbered(volume *stick.Volume, dir, prefix, extension string, text []byte) (string, error) {
	if err := volume.AllowWrites(); err != nil {
		return "", err
	}
	entries, err := fs.ReadDir(volume.Root.FS(), dir)
	if err != nil {
		return "", err
	}
	// A stem also stands for the partial file that a pulled stick is left with.
	taken := map[string]bool{}
	for _, entry := range entries {
		stem, _, _ := strings.Cut(strings.ToLower(entry.Name()), ".")
		taken[stem] = true
	}
	for n := 1; ; n++ {
		if stem := fmt.Sprintf("%s-%04d", prefix, n); !taken[stem] {
			name := path.Join(dir, stem+extension)
			return name, writeWhole(volume, name, text)
		}
	}
}
