package main

import (
	"strings"

	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/modelpack/onnx"
)

type exportCmd struct {
	Pack   string `arg:"" help:"A model pack."`
	Output string `short:"o" required:"" placeholder:"ONNX" help:"The model to write."`
}

func (c exportCmd) Run(h *home) error {
	pack, err := h.openPack(c.Pack)
	if err != nil {
		return err
	}
	if err := checkOutput(c.Output, c.Pack); err != nil {
		return err
	}
	var card strings.Builder
	if err := writeCard(&card, pack); err != nil {
		return err
	}
	if err := durable.Replace(c.Output, onnx.Encode(pack, card.String()), 0o644); err != nil {
		return err
	}
	notify("wrote %s, which takes the vectors that `boldbox features` makes with this pack", c.Output)
	return nil
}
