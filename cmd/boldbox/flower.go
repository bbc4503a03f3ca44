package main

import (
	"cmp"
	"context"
	"os"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
)

type flowerCmd struct {
	Start  flowerStartCmd  `cmd:"" help:"Write what the example ServerApp starts from."`
	Key    flowerKeyCmd    `cmd:"" help:"Print this workstation's public key, for flwr supernode register."`
	Join   flowerJoinCmd   `cmd:"" help:"Make this workstation a node of a Flower federation."`
	Finish flowerFinishCmd `cmd:"" help:"Turn the ServerApp's result into a calibrated, signed pack."`

	Coordinate flowerCoordinateCmd `cmd:"" help:"Run the masked sums. The example ServerApp starts this, and relays its messages."`
}

type flowerStartCmd struct {
	Pack   string  `arg:"" help:"The pack to go on from."`
	Output string  `short:"o" required:"" placeholder:"DIR" help:"The folder to write."`
	Seed   uint64  `placeholder:"N" help:"Chooses the subjects held out. The default is new for each masked run, or else 1."`
	Epochs uint16  `placeholder:"N" help:"A deep network's epochs at each node in each round."`
	Rate   float64 `placeholder:"R" help:"A deep network's learning rate."`
}

func (c flowerStartCmd) Run(h *home) error {
	first, err := h.openPack(c.Pack)
	if err != nil {
		return err
	}
	if err := flowernode.WriteStart(c.Output, first, learn.Plan{Seed: c.Seed, Epochs: int(c.Epochs), Rate: c.Rate}); err != nil {
		return err
	}
	notify("wrote %s; give it to the ServerApp as start", c.Output)
	return nil
}

type flowerCoordinateCmd struct {
	Start  string `arg:"" help:"The folder from boldbox flower start."`
	Result string `arg:"" help:"The folder to write."`
	Nodes  uint16 `default:"3" help:"The nodes to wait for at the start."`
	Quorum uint16 `default:"3" help:"The fewest nodes in any sum."`
	Rounds uint16 `help:"The rounds of training (default: 30)."`
}

func (c flowerCoordinateCmd) Run(ctx context.Context) error {
	return flowernode.Coordinate(ctx, os.Stdin, os.Stdout, flowernode.Options{
		Start: c.Start, Result: c.Result, Nodes: int(c.Nodes), Quorum: int(c.Quorum), Rounds: int(c.Rounds),
	})
}

type flowerFinishCmd struct {
	Pack   string `arg:"" help:"The pack that the run started from."`
	Result string `arg:"" help:"The folder that the ServerApp wrote."`
	Name   string `help:"The pack's name on screens and reports."`
	Output string `short:"o" required:"" placeholder:"PACK" help:"The pack to write."`
}

func (c flowerFinishCmd) Run(h *home) error {
	first, err := h.openPack(c.Pack)
	if err := cmp.Or(err, checkOutput(c.Output, c.Pack)); err != nil {
		return err
	}
	pack, err := flowernode.Finish(c.Result, first, c.Name)
	if err != nil {
		return err
	}
	if err := h.writePack(c.Output, pack); err != nil {
		return err
	}
	notify("wrote %s", c.Output)
	return writeCard(os.Stdout, pack)
}
