package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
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
	cohort, cohortErr := withTargetKeys(p.Cohort, p.Target)
	record, recordErr := withTargetKeys(p.Record, p.Target)
	validation, validationErr := withTargetKeys(p.Validation, p.Target)
	if err := cmp.Or(cohortErr, recordErr, validationErr); err != nil {
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{
		"Name": p.Name, "ID": p.ID(), "Serial": p.Serial, "Key": signed.KeyID(p.Signer()),
		"Model": p.Model, "Parameters": p.Network.Parameters(), "Pruned": p.Network.Pruned(),
		"Atlas": p.Atlas.Name, "Regions": len(p.Atlas.Regions),
		"Features": p.Recipe.Method, "Fingerprint": p.Recipe.Fingerprint(),
		"Calibration": p.Calibration, "Cohort": cohort, "Record": record, "Validation": validation,
		"Case": p.Target.String(), "Control": p.Target.Controls(), "Preparation": p.Preparation, "BeatsChance": p.Record.BeatsChance(),
	})
}

// withTargetKeys returns a part of a pack as JSON. Its stored keys say
// autism, which is right only for that target.
func withTargetKeys(value any, t modelpack.Target) (json.RawMessage, error) {
	data, err := json.Marshal(value)
	if err != nil || t.Key() == "" {
		return data, err
	}
	// Within a string a quote is escaped, so these match only keys.
	keys := strings.NewReplacer(`"Autism":`, `"Cases":`, `"closer to autism group":`, `"closer to case group":`)
	return json.RawMessage(keys.Replace(string(data))), nil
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
