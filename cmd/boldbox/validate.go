package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/report"
)

type validateCmd struct {
	Pack  string `arg:"" help:"A model pack."`
	Scans string `arg:"" help:"A folder of scans, or a table of feature vectors, of people whom the pack was not trained on."`
	tableFlags
	preparationFlags
	resultFlags

	Name   string `help:"The copy's name on screens and reports. The default is the pack's."`
	Output string `short:"o" placeholder:"PACK" help:"Sign a copy that is calibrated for this cohort, and carries its record."`
}

func (c validateCmd) Run(ctx context.Context, h *home) error {
	if c.KeepPoor {
		return errors.New("--keep-poor does not apply: validate refuses the scans that score refuses")
	}
	prepared, preparationErr := c.preparation()
	pack, err := h.openPack(c.Pack)
	if err := cmp.Or(preparationErr, err, checkOutputs(append(c.outputs(), output{"--output", c.Output}), c.Pack, c.Scans, c.Labels)); err != nil {
		return err
	}
	scored, err := c.load(ctx, c.Scans, cohort.Options{Pack: pack, Preparation: prepared})
	if err != nil {
		return err
	}
	v := trainer.Validate(pack, scored)
	if c.Report != "" {
		v.AddSaliency()
	}
	if err := c.present(report.ForValidation(v)); err != nil || c.Output == "" {
		return err
	}
	return h.writeCalibrated(c.Output, c.Name, v)
}

// writeCalibrated signs a copy of a validated pack. An empty name keeps the pack's.
func (h *home) writeCalibrated(path, name string, v *trainer.Validation) error {
	calibrated, err := v.Calibrated(1)
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	calibrated.Name = cmp.Or(name, v.Pack.Name)
	if err := h.writePack(path, calibrated); err != nil {
		return err
	}
	notify("wrote %s, with AUC %s and a balanced accuracy of %s%%", path, wording.AUC(calibrated.Record), wording.Percent(calibrated.Record.Accuracy))
	if !calibrated.Record.BeatsChance() {
		notify("%s", wording.Unproven)
	}
	return nil
}
