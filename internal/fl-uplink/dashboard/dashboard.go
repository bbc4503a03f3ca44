// Package dashboard shows a coordinator in a browser, and lets other programs
// on its machine control it.
//
// Call [Listen] and [Server.Serve] beside the coordinator. A [Client] on the
// same folder finds the server and its token by itself.
package dashboard

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/durable"
)

// The files by which a server is found. The first two count only while the third is locked.
const (
	TokenFile = "dashboard.token"
	urlFile   = "dashboard.url"
	lockFile  = "dashboard.lock"
)

// A Federation is what the dashboard needs of a [coordinator.Coordinator].
type Federation interface {
	Snapshot() coordinator.Snapshot
	Start(learn.Plan, coordinator.RunOptions) (id string, err error)
	Cancel(id string) error
	Pack(id string) ([]byte, error)
}

// A Server is a dashboard that has its port.
type Server struct {
	// URL reaches it from this machine.
	URL string

	guard    guard
	listener net.Listener
	lock     *flock.Flock
}

// Listen takes a port, and leaves its address and a new token in dir. One
// server at a time may use a folder.
func Listen(address, dir string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	bound := listener.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	s := &Server{
		URL:   "http://" + net.JoinHostPort(host, strconv.Itoa(bound.Port)),
		guard: guard{token: rand.Text(), exposed: !bound.IP.IsLoopback()}, listener: listener, lock: flock.New(filepath.Join(dir, lockFile)),
	}
	err = errors.Join(
		durable.Replace(filepath.Join(dir, TokenFile), []byte(s.guard.token+"\n"), 0o600),
		durable.Replace(filepath.Join(dir, urlFile), []byte(s.URL+"\n"), 0o600),
	)
	if err == nil {
		err = s.lock.Lock()
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return s, nil
}

// Exposed reports whether other machines can connect, in which case reading needs the token too.
func (s *Server) Exposed() bool { return s.guard.exposed }

// Serve answers until ctx ends, and then returns nil.
func (s *Server) Serve(ctx context.Context, f Federation) error {
	defer s.lock.Close()
	server := &http.Server{Handler: s.guard.protect(routes(f)), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func routes(f Federation) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", pages{f})
	mux.Handle("GET /runs/{id}", pages{f})
	mux.Handle("GET /style.css", http.FileServerFS(assets))
	mux.Handle("GET /refresh.js", http.FileServerFS(assets))

	api := func(pattern string, e endpoint) { mux.Handle(pattern, e) }
	api("GET /api/snapshot", func(*http.Request) (any, error) { return f.Snapshot(), nil })
	api("POST /api/runs", func(r *http.Request) (any, error) { return start(f, r) })
	api("GET /api/runs/{id}", func(r *http.Request) (any, error) { return findRun(f.Snapshot().Runs, r.PathValue("id")) })
	api("GET /api/runs/{id}/pack", func(r *http.Request) (any, error) { return f.Pack(r.PathValue("id")) })
	api("POST /api/runs/{id}/cancel", func(r *http.Request) (any, error) { return true, f.Cancel(r.PathValue("id")) })
	return mux
}
