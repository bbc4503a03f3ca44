package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/boldbox/boldbox/image"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/modelpack"
)

type imageCmd struct {
	Pack          []string `required:"" sep:"none" placeholder:"PACK" help:"A model pack. Repeat it for each target and atlas."`
	Site          string   `required:"" placeholder:"NAME" help:"The clinic's name on the screen."`
	Output        string   `short:"o" required:"" placeholder:"IMG" help:"The image to write: .img, .img.gz or .img.xz."`
	Force         bool     `help:"Take a pack even if it is not shown to beat chance."`
	SensorAddress uint16   `default:"0x40" help:"The I2C address of the INA219 power sensor, if one is fitted."`
	ShuntOhms     float64  `default:"0.1" help:"The resistance of its shunt. Most boards come with 0.1; 0.02 to 0.05 suits a Pi better."`

	Uplink cardUplinkFlags `embed:"" group:"Federation"`
}

func (c imageCmd) Run(ctx context.Context, h *home) (err error) {
	card := image.Card{Settings: settings.Settings{
		Site:   c.Site,
		Owner:  h.keys.Public(),
		Sensor: settings.Sensor{Bus: settings.DefaultSensor.Bus, Address: c.SensorAddress, ShuntOhms: c.ShuntOhms},
	}}
	if err := cmp.Or(card.Settings.Validate(), image.CheckTarget(c.Output)); err != nil {
		return err
	}
	for _, path := range c.Pack {
		pack, data, err := h.testedPack(path)
		if err != nil {
			return err
		}
		if err := checkProven(path, pack, c.Force); err != nil {
			return err
		}
		card.Packs = append(card.Packs, data)
	}
	confirm, err := c.Uplink.enrol(h, &card.Settings)
	if err != nil {
		return err
	}
	checksum := c.Output + image.ChecksumSuffix
	if err := cmp.Or(checkOutput(c.Output), checkOutput(checksum)); err != nil {
		return err
	}

	if card.Kit, card.Serial, err = h.buildKit(ctx); err != nil {
		return err
	}
	bar := startProgress("Writing the image")
	card.Progress = bar.count
	err = card.Save(ctx, c.Output)
	bar.finish()
	if err != nil {
		return err
	}
	if err := confirm(); err != nil {
		return errors.Join(err, os.Remove(c.Output)) // its key would never connect
	}
	line, err := image.ChecksumLine(c.Output)
	if err != nil {
		return err
	}
	if err := durable.Replace(checksum, line, 0o644); err != nil {
		return err
	}
	notify("wrote %s and its checksum, %s; flash it to a card of 2 GB or more with Raspberry Pi Imager", c.Output, checksum)
	return nil
}

// ownPack returns a pack under the user's signature, the only one that their cards accept.
func (h *home) ownPack(path string) ([]byte, error) {
	pack, err := h.openPack(path)
	if err != nil {
		return nil, err
	}
	data, err := modelpack.ReadFile(path)
	if err != nil || pack.Signer().Equal(h.keys.Public()) {
		return data, err
	}
	notify("%s is a colleague's, so the copy for your devices is signed with your key", path)
	return modelpack.Resign(data, h.keys.Owner, pack.Signer())
}
