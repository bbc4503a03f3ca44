package main

import (
	"errors"

	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
)

// cardFlowerFlags let a card take part with one Flower server.
type cardFlowerFlags struct {
	Address string    `name:"flower" placeholder:"HOST:PORT" help:"Let the clinic train with this Flower server, and print the card's public key. --epsilon is then 4 by default."`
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
	var epsilon *float64
	if link.Epsilon > 0 {
		epsilon = &link.Epsilon
	}
	if link.Flower, epsilon, err = f.Node.terms(f.Address, epsilon); err != nil {
		return err
	}
	if epsilon != nil {
		link.Epsilon = *epsilon
	}
	link.Flower.Key, err = flower.NewKey()
	return err
}

// announceNode prints a card's key and terms, if it is a node.
func announceNode(link *settings.Uplink) error {
	if link.Flower == nil {
		return nil
	}
	notify("%s", flowernode.Terms(link.Flower.NoNoise))
	if !link.Flower.NoNoise {
		notify("the card stops when it has spent ε = %g, on %d rounds and one validation", link.Epsilon, link.Flower.Rounds)
	}
	notify("the server's operator admits the card's key with `flwr supernode register`; the image holds its private half")
	return printNodeKey(link.Flower.Key)
}
