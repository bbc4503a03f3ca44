package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/fl-uplink/dashboard"
)

const uplinkPort = "7443"

type serveCmd struct {
	Listen    string `default:":7443" placeholder:"HOST:PORT" help:"Where sites connect (default: ${default})."`
	Dashboard string `default:"127.0.0.1:7480" placeholder:"HOST:PORT" help:"Where the dashboard is (default: ${default}). Off loopback, it asks for a token."`
}

func (c serveCmd) Run(ctx context.Context, h *home) error {
	host, err := whenFree(ctx, func() (*coordinator.Coordinator, error) {
		return coordinator.Open(h.stateDir(), coordinator.Options{Sign: h.signPack, Decode: h.decodePushed})
	})
	if err != nil {
		return err
	}
	defer host.Close()
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	if err := durable.Replace(h.listenFile(), []byte(listener.Addr().String()), 0o600); err != nil {
		return err
	}
	board, err := dashboard.Listen(c.Dashboard, h.dir)
	if err != nil {
		return fmt.Errorf("--dashboard: %w", err)
	}
	notify("sites connect to %s; the state is in %s", listener.Addr(), h.stateDir())
	notify("the dashboard is at %s", board.URL)
	if board.Exposed() {
		notify("other machines can reach it, unencrypted, with any name and the password in %s", filepath.Join(h.dir, dashboard.TokenFile))
	}

	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return host.Serve(ctx, listener) })
	both.Go(func() error { return board.Serve(ctx, host) })
	return both.Wait()
}

func (h *home) stateDir() string { return filepath.Join(h.dir, "coordinator") }

// listenFile holds the address at which serve last listened for sites.
func (h *home) listenFile() string { return filepath.Join(h.dir, "serve.address") }
