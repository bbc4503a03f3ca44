package uplink

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// The causes of a link's failure that retrying will not fix.
var (
	ErrImpostor = errors.New("the machine at the coordinator's address has another key")
	ErrShutOut  = errors.New("the coordinator does not accept this site's key: it is revoked, replaced or unknown")
)

var (
	errPending = errors.New("the phase has not ended")
	errGone    = errors.New("the coordinator has gone on without this site")
)

// A link makes requests of the coordinator.
type link struct {
	transport *http.Transport
	base      string
}

// ParseProxy reads an HTTP proxy's address, [http://][user:password@]host:port. It returns nil for "".
func ParseProxy(address string) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	proxy, err := url.Parse("http://" + strings.TrimPrefix(address, "http://"))
	if err != nil || proxy.Hostname() == "" || strings.Trim(proxy.Path, "/") != "" {
		// The address may hold a password, so it is not repeated.
		return nil, errors.New("the proxy's address is http://host:port, or http://user:password@host:port")
	}
	return proxy, nil
}

func (c *Client) newLink() (*link, error) {
	proxy, err := ParseProxy(c.Proxy)
	if err := cmp.Or(c.Validate(), err); err != nil {
		return nil, err
	}
	config, err := TLS(c.Key, func(key ed25519.PublicKey) error {
		if !key.Equal(c.Coordinator) {
			return ErrImpostor
		}
		return nil
	})
	timeout := cmp.Or(c.IdleTimeout, time.Minute)
	return &link{base: "https://" + c.Address + "/v1/", transport: &http.Transport{
		TLSClientConfig:        config,
		Proxy:                  http.ProxyURL(proxy),
		MaxIdleConnsPerHost:    4,
		IdleConnTimeout:        timeout / 2,
		MaxResponseHeaderBytes: 16 << 10,
		DisableCompression:     true,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, reply *http.Response) error {
			if reply.StatusCode != http.StatusOK {
				return fmt.Errorf("the proxy answers %s", Line(reply.Status))
			}
			return nil
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return idleTimeoutConn{conn, timeout}, nil
		},
	}}, err
}

// An idleTimeoutConn fails once nothing has moved either way for a while.
// Unlike a limit on the whole request, that lets a slow link carry a large model.
type idleTimeoutConn struct {
	net.Conn
	timeout time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // if it fails, so does the read
	return c.Conn.Read(p)
}

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}

// do returns the body of the reply, which may be limit bytes long.
func (l *link) do(ctx context.Context, method, path string, body []byte, limit int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, l.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	reply, err := l.transport.RoundTrip(request)
	if err != nil {
		return nil, describeLinkError(err)
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode == http.StatusNoContent:
		return nil, errPending
	case reply.StatusCode == http.StatusGone:
		return nil, errGone
	case reply.StatusCode == http.StatusForbidden:
		return nil, ErrShutOut
	case reply.StatusCode != http.StatusOK:
		cause, _ := io.ReadAll(io.LimitReader(reply.Body, 1024))
		return nil, fmt.Errorf("the coordinator refuses: %s", Line(strings.TrimSpace(string(cause))))
	case reply.ContentLength < 0 || reply.ContentLength > int64(limit):
		return nil, fmt.Errorf("the coordinator's message is not within %d bytes", limit)
	}
	data := make([]byte, reply.ContentLength)
	_, err = io.ReadFull(reply.Body, data)
	return data, describeLinkError(err)
}

// badCertificate is the alert for a key that is refused. Over TCP it arrives as an unexported type.
const badCertificate tls.AlertError = 42

func describeLinkError(err error) error {
	alert, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil || errors.Is(err, ErrImpostor):
		return err
	case alert != nil && alert.Op == "remote error" && alert.Err.Error() == badCertificate.Error():
		return ErrShutOut
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("the link to the coordinator has gone silent")
	}
	return fmt.Errorf("the coordinator cannot be reached: %w", err)
}

func (l *link) get(ctx context.Context, path string, limit int) ([]byte, error) {
	return l.do(ctx, http.MethodGet, path, nil, limit)
}

func (l *link) post(ctx context.Context, path string, message any) ([]byte, error) {
	body, bare := message.([]byte)
	if !bare {
		var err error
		if body, err = cbor.Marshal(message); err != nil {
			return nil, err
		}
	}
	return l.do(ctx, http.MethodPost, path, body, MaxMessage)
}

// exchange sends a phase's message, and waits for the phase's outcome.
func (l *link) exchange(ctx context.Context, path string, message, outcome any) error {
	if _, err := l.post(ctx, path, message); err != nil {
		return err
	}
	for {
		data, err := l.get(ctx, path, MaxMessage)
		if err == nil {
			return Decode(bytes.NewReader(data), outcome)
		} else if !errors.Is(err, errPending) {
			return err
		}
	}
}
