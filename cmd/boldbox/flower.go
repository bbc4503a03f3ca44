package main

import (
	"cmp"
	"os"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
)

type flowerCmd struct {
	Start  flowerStartCmd  `cmd:"" help:"Write what the example ServerApp starts from."`
	Key    flowerKeyCmd    `cmd:"" help:"Print this workstation's public key, for flwr supernode register."`
	Join   flowerJoinCmd   `cmd:"" help:"Make this workstation a node of a Flower federation."`
	Finish flowerFinishCmd `cmd:"" help:"Turn the ServerApp's result into a calibrated, signed pack."`
}

type flowerStartCmd struct {
	Pack   string  `arg:"" help:"The pack to go on from."`
	Output string  `short:"o" required:"" placeholder:"DIR" help:"The folder to write."`
	Seed   uint64  `default:"1" help:"Chooses the subjects held out."`
	Epochs uint16  `placeholder:"N" help:"A deep network's epochs at each node in each round."`
	Rate   float64 `placeholder:"R" help:"A deep network's learning rate."`
}

func (c flowerStartCmd) Run(h *home) error {
	run, err := h.resume(c.Pack, learn.Plan{Seed: c.Seed, Epochs: int(c.Epochs), Rate: c.Rate})
	if err != nil {
		return err
	}
	if err := flowernode.WriteStart(c.Output, run); err != nil {
		return err
	}
	notify("wrote %s; give it to the ServerApp as start", c.Output)
	if run.Plan.Epochs > 0 {
		notify("only nodes that add no noise will take part: noise needs the compact network and one step a round")
	}
	return nil
}

func (h *home) resume(path string, plan learn.Plan) (*learn.Run, error) {
	pack, err := h.openPack(path)
	if err != nil {
		return nil, err
	}
	return learn.Resume(pack, plan)
}

type flowerFinishCmd struct {
	Pack   string `arg:"" help:"The pack that the run started from."`
	Result string `arg:"" help:"The folder that the ServerApp wrote."`
	Name   string `help:"The pack's name on screens and reports."`
	Output string `short:"o" required:"" placeholder:"PACK" help:"The pack to write."`
}

func (c flowerFinishCmd) Run(h *home) error {
	run, err := h.resume(c.Pack, learn.Plan{Name: c.Name})
	if err := cmp.Or(err, checkOutput(c.Output, c.Pack)); err != nil {
		return err
	}
	pack, err := flowernode.Finish(c.Result, run)
	if err != nil {
		return err
	}
	if err := h.writePack(c.Output, pack); err != nil {
		return err
	}
	notify("wrote %s", c.Output)
	return writeCard(os.Stdout, pack)
}
