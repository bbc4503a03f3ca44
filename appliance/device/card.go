//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/journal"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/perm"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/modelpack"
)

const (
	packFolder = perm.Dir + "/packs"
	logFile    = perm.Dir + "/log/boldbox.log"
)

// openCard returns the site's settings and packs. The error tells what is
// missing from them, and the store is usable even so.
func openCard() (settings.Settings, *packstore.Store, error) {
	site, signed, failures := settings.Load(os.DirFS(settings.Dir))
	if failures != nil {
		return site, packstore.Open(nil, nil), fmt.Errorf("the card's settings cannot be read: %w", failures)
	}
	var factory []*modelpack.Pack
	for i, data := range signed {
		pack, err := modelpack.Decode(data, site.Owner)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("pack %d on the card is refused: %w", i+1, err))
			continue
		}
		factory = append(factory, pack)
	}
	return site, packstore.Open(packstore.Folder(packFolder), factory, site.Owner), failures
}

// watchCard reports each change in the card's condition.
func watchCard(ctx context.Context, store *packstore.Store, history *journal.Journal, logger *log.Logger) <-chan display.Status {
	changes := make(chan display.Status)
	go func() {
		var last display.Status
		for poll := time.Tick(5 * time.Second); ctx.Err() == nil; <-poll {
			if status := cardStatus(store, history); status != last {
				logger.Print("card: ", cmp.Or(status.Text, "well again"))
				changes <- status
				last = status
			}
		}
	}()
	return changes
}

func cardStatus(store *packstore.Store, history *journal.Journal) display.Status {
	err := perm.Check()
	switch {
	case err != nil:
		return display.Status{Health: display.Failing, Text: err.Error()}
	case store.Damage() != nil:
		return display.Status{Health: display.Failing, Text: "a pack is damaged; install your latest again"}
	case history.Err() != nil:
		return display.Status{Health: display.Failing, Text: perm.ErrUnusable.Error()}
	}
	return display.Status{}
}
