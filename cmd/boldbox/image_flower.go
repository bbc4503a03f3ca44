package main

import (
	"errors"

	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
)

// cardFlowerFlags let a card take part with one Flower server.
type cardFlowerFlags struct {
	Address string    `name:"flower" placeholder:"HOST:PORT" help:"Let the clinic train with this Flower server, and print the card's public key. It answers only masked, unless you add --epsilon or --flower-no-noise."`
	Node    nodeFlags `embed:"" prefix:"flower-"`
}

// join adds the server to an uplink, whose budget is then the card's one budget.
func (f cardFlowerFlags) join(link *settings.Uplink) (err error) {
	if f.Address == "" {
		if f.Node != (nodeFlags{}) {
			return errors.New("the flags for Flower need --flower HOST:PORT")
		}
		return nil
	}
	if link.Flower, err = f.Node.terms(f.Address, link.Epsilon); err != nil {
		return err
	}
	link.Flower.Key, err = flower.NewKey()
	return err
}

// announceNode prints a card's key and terms, if it is a node.
func announceNode(link *settings.Uplink) error {
	if link.Flower == nil {
		return nil
	}
	notify("%s", flowernode.Terms(link.Flower.NoNoise, link.Epsilon))
	if link.Epsilon > 0 {
		notify("the card stops when it has spent ε = %g, and gives a run at most %d rounds and one validation", link.Epsilon, link.Flower.Rounds)
	}
	notify("the server's operator admits the card's key with `flwr supernode register`; the image holds its private half")
	return printNodeKey(link.Flower.Key)
}
