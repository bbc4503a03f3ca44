package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/keys"
)

// home is the folder that holds the user's keys and state.
type home struct {
	dir  string
	keys *keys.Ring
}

func openHome() (*home, error) {
	dir := os.Getenv("BOLDBOX_HOME")
	if dir == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("%w: set $BOLDBOX_HOME to a folder for your keys", err)
		}
		dir = filepath.Join(config, "boldbox")
	}
	ring, err := keys.Open(dir)
	return &home{dir, ring}, err
}

// openPack opens a pack that the user, or someone they trust, has signed.
func (h *home) openPack(path string) (*modelpack.Pack, error) {
	pack, err := h.keys.OpenPack(path)
	if errors.Is(err, signed.ErrForeign) {
		err = fmt.Errorf("%w\nIf you trust its maker, have them send you the output of `boldbox key show`, and give that file to `boldbox key trust`", err)
	}
	return pack, err
}

// writePack signs a new pack and writes it.
func (h *home) writePack(path string, pack *modelpack.Pack) error {
	data, err := h.signPack(pack)
	if err != nil {
		return err
	}
	if !strings.EqualFold(filepath.Ext(path), ".pack") {
		notify("to give %s to a device by stick, end its name in .pack", path)
	}
	return durable.Replace(path, data, 0o644)
}

// signPack gives a new pack its serial, and returns it signed.
func (h *home) signPack(pack *modelpack.Pack) (data []byte, err error) {
	if pack.Serial, err = h.keys.NextSerial(); err != nil {
		return nil, err
	}
	return pack.Encode(h.keys.Owner)
}
