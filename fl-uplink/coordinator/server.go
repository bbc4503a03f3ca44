package coordinator

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	uplink "github.com/boldbox/boldbox/fl-uplink"
)

// errGone answers a message that is late, repeated, or for a sum that the site is not in.
var errGone = errors.New("the message is stale")

type connKey struct{}

// Serve answers sites and carries on the unfinished run. It closes the listener, and returns nil once ctx ends.
func (c *Coordinator) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	var key ed25519.PrivateKey
	c.edit(func() {
		key = c.state.Key
		c.log("serving on %s", listener.Addr())
	})
	config, err := uplink.TLS(key, func(key ed25519.PublicKey) error {
		c.lock.Lock()
		defer c.lock.Unlock()
		// A site takes a refused handshake as final, so other errors go in the reply to its request.
		if _, err := c.identify(key); errors.Is(err, uplink.ErrShutOut) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	server := c.newServer(&workers)
	working, stop := context.WithCancel(ctx)
	workers.Go(func() { c.monitor(working) })
	workers.Go(func() {
		c.work(working)
		server.Close()
	})
	err = server.Serve(tls.NewListener(listener, config))
	stop()
	workers.Wait()
	c.saveSites()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (c *Coordinator) newServer(open *sync.WaitGroup) *http.Server {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/ping", c.handle(func(http.ResponseWriter, *http.Request, *site) error { return nil }))
	mux.Handle("POST /v1/poll", c.handle(c.servePoll))
	mux.Handle("GET /v1/releases/{number}", c.handle(c.serveRelease))
	mux.Handle("GET /v1/sums/{id}/task", c.handle(c.serveTask))
	mux.Handle("POST /v1/sums/{id}/{phase}", c.handle(c.serveMessage))
	mux.Handle("GET /v1/sums/{id}/{phase}", c.handle(c.serveOutcome))
	return &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    4 << 10,
		ErrorLog:          log.New(io.Discard, "", 0), // it would log every failed handshake
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			open.Add(1)
			return context.WithValue(ctx, connKey{}, conn.(*tls.Conn).NetConn())
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				c.closed(conn.(*tls.Conn).NetConn())
				open.Done()
			}
		},
	}
}

// closed catches a site that goes away between two polls.
func (c *Coordinator) closed(conn net.Conn) {
	c.lock.Lock()
	defer c.lock.Unlock()
	s := c.conns[conn]
	if delete(c.conns, conn); s != nil && c.connections(s) == 0 {
		c.goOffline(s, disconnected)
	}
}

func (c *Coordinator) connections(s *site) int {
	return count(slices.Collect(maps.Values(c.conns)), func(owner *site) bool { return owner == s })
}

func connOf(r *http.Request) net.Conn { return r.Context().Value(connKey{}).(net.Conn) }

// handle gives a handler the site that is asking, and turns its error into a reply.
func (c *Coordinator) handle(serve func(http.ResponseWriter, *http.Request, *site) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s, name, err := c.admit(r)
		if err == nil && c.options.Received != nil {
			var body []byte
			body, err = io.ReadAll(io.LimitReader(r.Body, 2*uplink.MaxTask))
			c.options.Received(name, r.URL.Path, bytes.Clone(body))
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		if err == nil {
			err = serve(w, r, s)
		}
		switch {
		case errors.Is(err, uplink.ErrShutOut):
			http.Error(w, err.Error(), http.StatusForbidden)
		case errors.Is(err, errGone):
			http.Error(w, err.Error(), http.StatusGone)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}

// maxConns bounds what one site can tie up. A sound one needs five at the most.
const maxConns = 16

func (c *Coordinator) admit(r *http.Request) (s *site, name string, err error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if s, err = c.identify(uplink.PeerKey(r.TLS)); err != nil {
		return nil, "", err
	}
	c.conns[connOf(r)] = s
	if c.connections(s) > maxConns {
		c.disconnect(s, tooManyConnections)
		return nil, "", errors.New("too many connections")
	}
	return s, s.Name, nil
}

func reply(w http.ResponseWriter, message any) error {
	data, err := cbor.Marshal(message)
	if err == nil {
		send(w, data)
	}
	return err
}

func send(w http.ResponseWriter, data []byte) {
	w.Header().Set("Content-Type", "application/cbor")
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_, _ = w.Write(data) // a site that misses it says so, or goes offline
}
