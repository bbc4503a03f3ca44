package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/appliance/selftest"
	"github.com/boldbox/boldbox/internal/appliance/results"
)

type selftestCmd struct {
	Dir   string `arg:"" type:"existingdir" help:"The top folder of a USB stick."`
	Quick bool   `help:"Take a minute or so, and give rough figures."`
}

func (c selftestCmd) Run(ctx context.Context, h *home) error {
	packs, err := benchCmd{Model: []string{"qcnn"}}.packs(ctx, h)
	if err != nil {
		return err
	}
	request, err := selftest.Request{Quick: c.Quick, Reference: packs[0]}.Sign(h.keys.Owner)
	if err != nil {
		return err
	}
	path := filepath.Join(c.Dir, selftest.RequestFile)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is already there; plug the stick in as it is, or remove that file first", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(request)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	notify("wrote %s; eject the stick, plug it into a device of yours, and watch for the test pattern", path)
	notify("the report will be in %s on the stick", results.Folder)
	return nil
}
