package main

import (
	"os"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack/keys"
)

type keyCmd struct {
	Show  keyShowCmd  `cmd:"" help:"Print the public key that verifies your packs."`
	Trust keyTrustCmd `cmd:"" help:"Accept packs signed with a colleague's key on this workstation."`
}

type keyShowCmd struct{}

func (keyShowCmd) Run(h *home) error {
	text, err := keys.PEM(h.keys.Public())
	if err != nil {
		return err
	}
	notify("key %s, kept in %s", signed.KeyID(h.keys.Public()), h.dir)
	_, err = os.Stdout.Write(text)
	return err
}

type keyTrustCmd struct {
	File string `arg:"" help:"What their 'boldbox key show' printed."`
}

func (c keyTrustCmd) Run(h *home) error {
	key, err := h.keys.Trust(c.File)
	if err == nil {
		notify("packs signed with key %s now open here", signed.KeyID(key))
	}
	return err
}
