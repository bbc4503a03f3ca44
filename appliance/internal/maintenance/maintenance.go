// Package maintenance handles the files on a stick that are not scans. Give the
// appliance [InstallPacks], [InstallFirmware], [ExportLog] or a [Task] of your own.
package maintenance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"strings"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
)

// A Task is run on each volume before any scan is scored, on the stick's
// goroutine, and ctx ends when the stick goes. A notice whose Health is Absent
// shows only if there are no scans. The notices word any error for the screen.
type Task func(ctx context.Context, volume *stick.Volume, report func(display.Progress)) ([]display.Notice, error)

// searchDepth is how many folders below the top a file to install may lie.
const searchDepth = 2

// A fileKind is a kind of signed file that a device installs.
type fileKind struct {
	matches  func(name string) bool
	maxFiles int // on one volume
	maxSize  int64
	tooLarge error

	noun, step, refused string // for the screen
	logged              string // its name in the log, and in errors
	cause               func(error) string
}

// installTask returns the Task that hands each file of the kind to install.
func (k fileKind) installTask(logger *log.Logger, install func(ctx context.Context, data []byte) (display.Notice, error)) Task {
	return func(ctx context.Context, volume *stick.Volume, report func(display.Progress)) (notices []display.Notice, failure error) {
		names := findFiles(volume.FS(), k.matches)
		if len(names) > k.maxFiles {
			logger.Print(k.logged, " refused: too many on one stick")
			return []display.Notice{{Health: display.Failing, Title: "No " + k.noun + " was installed",
				Detail: fmt.Sprintf("The stick holds %d %ss, and the limit is %d.", len(names), k.noun, k.maxFiles)}}, errors.New("too many on one stick")
		}
		for _, name := range names {
			if ctx.Err() != nil {
				break
			}
			logger.Print("installing ", k.logged)
			report(display.Progress{Step: k.step, File: name})
			var notice display.Notice
			data, err := k.read(volume.FS(), name)
			if err == nil {
				notice, err = install(ctx, data)
			}
			if err != nil {
				logger.Print(k.logged, " refused: ", k.cause(err))
				notice, failure = k.refusal(name, err), errors.Join(failure, err)
			}
			notices = append(notices, notice)
		}
		return notices, failure
	}
}

func (k fileKind) read(fsys fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(fsys, name); err == nil && info.Size() > k.maxSize {
		return nil, fmt.Errorf("the %s is %w", k.logged, k.tooLarge)
	}
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read: %s", source.Cause(err))
	}
	return data, nil
}

func (k fileKind) refusal(name string, err error) display.Notice {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return display.Notice{Health: display.Failing, Title: k.refused, Detail: name + ": " + cause + "."}
}

// findFiles passes over hidden files, the bin, links, and folders that cannot be read.
func findFiles(fsys fs.FS, matches func(name string) bool) (names []string) {
	_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, _ error) error {
		if name == "." {
			return nil
		}
		hidden := strings.ContainsAny(entry.Name()[:1], ".$")
		if entry.IsDir() && (hidden || strings.Count(name, "/") >= searchDepth) {
			return fs.SkipDir
		}
		if !hidden && entry.Type().IsRegular() && matches(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}
