package main

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
)

type flowerKeyCmd struct{}

func (flowerKeyCmd) Run(h *home) error {
	key, err := h.flowerKey()
	if err != nil {
		return err
	}
	return printNodeKey(key)
}

// flowerKey makes the workstation's key on first use.
func (h *home) flowerKey() ([]byte, error) {
	path := filepath.Join(h.dir, "flower.key")
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = flower.NewKey(); err == nil {
			err = durable.WriteFile(path, key)
		}
	}
	return key, err
}

// printNodeKey prints a key's public half as `flwr supernode register` reads it.
func printNodeKey(key []byte) error {
	private, err := x509.ParseECPrivateKey(key)
	if err != nil {
		return fmt.Errorf("the node's key is damaged: %w", err)
	}
	public, err := ssh.NewPublicKey(private.Public())
	if err == nil {
		_, err = os.Stdout.Write(ssh.MarshalAuthorizedKey(public))
	}
	return err
}

// nodeFlags say whom a node trusts, and how it spends its budget.
type nodeFlags struct {
	CA      string `placeholder:"FILE" help:"The certificate of the Flower server's own authority, or the server's own certificate."`
	Rounds  *int   `placeholder:"N" help:"With --epsilon, a run's rounds of training, besides one validation (default: 10)."`
	Runs    *int   `placeholder:"N" help:"With --epsilon, the runs that the budget is spread over (default: 2, or 1 if you set the rounds)."`
	NoNoise bool   `help:"Send the Flower server exact updates if it asks, from which it can identify patients."`
}

var errMinSitesUnmasked = errors.New("--min-sites needs masked sums: with noise or plain updates, a Flower server sees each site's update")

// terms checks the flags. epsilon is the site's budget, or 0.
func (f nodeFlags) terms(address string, epsilon float64) (*settings.Flower, error) {
	runs := flowernode.DefaultRuns
	if f.Rounds != nil {
		runs = 1
	}
	node := &settings.Flower{Address: address, Runs: *cmp.Or(f.Runs, &runs), Rounds: *cmp.Or(f.Rounds, new(flowernode.DefaultRounds)), NoNoise: f.NoNoise}
	spread := f.Rounds != nil || f.Runs != nil
	switch host, port, _ := net.SplitHostPort(address); {
	case host == "" || port == "" || port[0] == '/':
		return nil, fmt.Errorf("the Flower server's address is HOST:PORT, not %q", address)
	case f.CA == "":
		return nil, errors.New("give the certificate of the Flower server's authority: --ca FILE, or --flower-ca FILE for a card")
	case f.NoNoise && (epsilon > 0 || spread):
		return nil, errors.New("without noise, there is no privacy budget to set or to spread over rounds")
	case spread && epsilon == 0:
		return nil, errors.New("rounds and runs spread a privacy budget: add --epsilon, or leave them out to answer only masked")
	case min(node.Runs, node.Rounds) < 1 || max(node.Runs, node.Rounds) > learn.MaxRounds:
		return nil, fmt.Errorf("a budget is spread over 1 to %d runs and rounds", learn.MaxRounds)
	}
	var err error
	if node.Authority, err = os.ReadFile(f.CA); err != nil {
		return nil, err
	}
	if _, err := flower.ParseAuthority(node.Authority); err != nil {
		return nil, fmt.Errorf("%s: %w", f.CA, err)
	}
	return node, nil
}

type flowerJoinCmd struct {
	Address string `arg:"" help:"The SuperLink's HOST:PORT."`
	Scans   string `arg:"" help:"A folder of scans to train on."`
	memberFlags

	nodeFlags
	siteFlags
	MinSites *int     `placeholder:"N" help:"The fewest nodes in any sum that holds this site's data (default: 3)."`
	Epsilon  *float64 `placeholder:"E" help:"Send the site's own update with noise, in place of a masked one, with this budget over all runs."`
}

func (c flowerJoinCmd) Run(ctx context.Context, h *home) error {
	terms, err := policyFlags{siteFlags: c.siteFlags, MinSites: c.MinSites, Epsilon: c.Epsilon}.terms()
	if err != nil {
		return err
	}
	if c.MinSites != nil && (c.Epsilon != nil || c.NoNoise) {
		return errMinSitesUnmasked
	}
	server, serverErr := c.terms(c.Address, terms.Epsilon)
	key, keyErr := h.flowerKey()
	if err := cmp.Or(serverErr, keyErr); err != nil {
		return err
	}
	if err := printNodeKey(key); err != nil {
		return err
	}
	notify("the server's operator admits that key with `flwr supernode register`")
	server.Key, terms.Flower = key, server
	return c.site(h, c.Scans, *terms, c.Address).JoinFlower(ctx)
}
