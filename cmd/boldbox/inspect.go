package main

import (
	"encoding/json"
	"os"

	"github.com/boldbox/boldbox/internal/signed"
)

type inspectCmd struct {
	Pack string `arg:"" help:"A model pack."`
	JSON bool   `help:"Print the card as JSON."`
}

func (c inspectCmd) Run(h *home) error {
	p, err := h.openPack(c.Pack)
	if err != nil {
		return err
	}
	if !c.JSON {
		return writeCard(os.Stdout, p)
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{
		"Name": p.Name, "ID": p.ID(), "Serial": p.Serial, "Key": signed.KeyID(p.Signer()),
		"Model": p.Model, "Parameters": p.Network.Parameters(), "Pruned": p.Network.Pruned(),
		"Atlas": p.Atlas.Name, "Regions": len(p.Atlas.Regions),
		"Features": p.Recipe.Method, "Fingerprint": p.Recipe.Fingerprint(),
		"Calibration": p.Calibration, "Cohort": p.Cohort, "Record": p.Record,
	})
}
