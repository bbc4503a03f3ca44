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
	CA      string `placeholder:"FILE" help:"The certificate of the Flower server's own authority."`
	Rounds  *int   `placeholder:"N" help:"The rounds of training that the privacy budget is spread over, besides one validation (default: 10)."`
	NoNoise bool   `help:"Send the Flower server exact updates, from which it can identify patients."`
}

// terms checks the flags. It returns the budget to keep, which is nil only without noise.
func (f nodeFlags) terms(address string, epsilon *float64) (*settings.Flower, *float64, error) {
	node := &settings.Flower{Address: address, Rounds: *cmp.Or(f.Rounds, new(flowernode.DefaultRounds)), NoNoise: f.NoNoise}
	switch host, port, _ := net.SplitHostPort(address); {
	case host == "" || port == "" || port[0] == '/':
		return nil, nil, fmt.Errorf("the Flower server's address is HOST:PORT, not %q", address)
	case f.CA == "":
		return nil, nil, errors.New("give the certificate of the Flower server's authority: --ca FILE, or --flower-ca FILE for a card")
	case f.NoNoise && (epsilon != nil || f.Rounds != nil):
		return nil, nil, errors.New("without noise, there is no privacy budget to set or to spread over rounds")
	case node.Rounds < 1 || node.Rounds > learn.MaxRounds:
		return nil, nil, fmt.Errorf("a budget is spread over 1 to %d rounds", learn.MaxRounds)
	case !f.NoNoise:
		epsilon = cmp.Or(epsilon, new(float64(flowernode.DefaultEpsilon)))
	}
	var err error
	if node.Authority, err = os.ReadFile(f.CA); err != nil {
		return nil, nil, err
	}
	if _, err := flower.ParseAuthority(node.Authority); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.CA, err)
	}
	return node, epsilon, nil
}

type flowerJoinCmd struct {
	Address string `arg:"" help:"The SuperLink's HOST:PORT."`
	Scans   string `arg:"" help:"A folder of scans to train on."`
	memberFlags

	nodeFlags
	siteFlags
	Epsilon *float64 `placeholder:"E" help:"The site's privacy budget over all runs (default: 4)."`
}

func (c flowerJoinCmd) Run(ctx context.Context, h *home) error {
	server, epsilon, serverErr := c.terms(c.Address, c.Epsilon)
	terms, termsErr := policyFlags{siteFlags: c.siteFlags, Epsilon: epsilon}.terms()
	key, keyErr := h.flowerKey()
	if err := cmp.Or(serverErr, termsErr, keyErr); err != nil {
		return err
	}
	if err := printNodeKey(key); err != nil {
		return err
	}
	notify("the server's operator admits that key with `flwr supernode register`")
	server.Key, terms.Flower = key, server
	return c.site(h, c.Scans, *terms, c.Address).JoinFlower(ctx)
}
