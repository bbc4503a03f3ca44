package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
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
		"Calibration": p.Calibration, "Cohort": p.Cohort, "Record": p.Record, "Validation": p.Validation,
	})
}

// writeCard prints a pack's model card.
func writeCard(w io.Writer, p *modelpack.Pack) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, fact := range wording.Card(p) {
		fmt.Fprintf(table, "%s\t%s\n", fact.Label, printable(fact.Value))
	}
	fmt.Fprintf(table, "\n%s\n", wording.Disclaimer)
	return table.Flush()
}
