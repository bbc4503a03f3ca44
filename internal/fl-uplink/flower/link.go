package flower

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/boldbox/boldbox/internal/protobuf"
)

// Version is the release of Flower that this package is tested against.
const Version = "1.42"

// ErrVersion is a server that lacks the Fleet API as that release has it.
var ErrVersion = errors.New("the server's version of Flower is not supported: this node speaks the HTTP Fleet API of Flower " + Version)

// A Server is a SuperLink, and this node's identity there.
type Server struct {
	// Address is host:port.
	Address string
	// Authority is for [ParseAuthority], and Key is from [NewKey].
	Authority, Key []byte
	Proxy          *url.URL
}

// A link makes signed calls.
type link struct {
	address   string
	client    *http.Client
	key       *ecdsa.PrivateKey
	publicKey []byte

	mu sync.Mutex
	// The server's clock showed date at receivedAt.
	date, receivedAt time.Time
}

func newLink(s Server, now time.Time) (*link, error) {
	authority, authorityErr := ParseAuthority(s.Authority)
	key, keyErr := x509.ParseECPrivateKey(s.Key)
	host, _, addressErr := net.SplitHostPort(s.Address)
	if err := cmp.Or(authorityErr, keyErr, addressErr); err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	l := &link{address: s.Address, key: key, publicKey: pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}), date: now, receivedAt: time.Now()}
	l.client = &http.Client{
		Timeout:       3 * time.Minute, // the life of an upload
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyURL(s.Proxy), DialContext: (&net.Dialer{Timeout: 20 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second, ResponseHeaderTimeout: time.Minute,
			IdleConnTimeout:   4 * time.Second, // the server's is 5
			ForceAttemptHTTP2: true,            // so that an older, gRPC server answers, and is recognised
			TLSClientConfig: &tls.Config{
				InsecureSkipVerify: true, // VerifyConnection does it, without a set clock
				VerifyConnection:   func(state tls.ConnectionState) error { return verify(state, authority, host, l.now()) },
			},
		},
	}
	return l, err
}

// now is the server's time, once it has answered. It is never ahead, which the server would refuse.
func (l *link) now() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.date.Add(time.Since(l.receivedAt))
}

// A refusal is the server's answer to a call that it did not carry out.
type refusal struct {
	status int
	detail string
}

func (r refusal) Error() string {
	return fmt.Sprintf("the server answered %d, %.120q", r.status, cmp.Or(r.detail, http.StatusText(r.status)))
}

func refusedWith(err error, status int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status == status
}

var errTooLarge = fmt.Errorf("an object is over the limit of %d MiB", maxObjectBytes>>20)

// call tries twice if its signature is refused, since the refusal carries the server's time.
func (l *link) call(ctx context.Context, name string, request protobuf.Message) (protobuf.Fields, error) {
	response, err := l.post(ctx, name, request)
	if refusedWith(err, http.StatusUnauthorized) {
		return l.post(ctx, name, request)
	}
	return response, err
}

func (l *link) post(ctx context.Context, name string, body protobuf.Message) (protobuf.Fields, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+l.address+"/v1/fleet/"+name, bytes.NewReader(body))
	if err == nil {
		err = l.sign(request.Header)
	}
	if err != nil {
		return protobuf.Fields{}, err
	}
	response, err := l.client.Do(request)
	if err != nil {
		return protobuf.Fields{}, errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		l.mu.Lock()
		l.date, l.receivedAt = date, time.Now()
		l.mu.Unlock()
	}
	return readResponse(response)
}

const mediaType = "application/protobuf"

func (l *link) sign(header http.Header) error {
	timestamp := l.now().UTC().Format("2006-01-02T15:04:05-07:00")
	digest := sha256.Sum256([]byte(timestamp))
	signature, err := ecdsa.SignASN1(rand.Reader, l.key, digest[:])
	header.Set("Content-Type", mediaType)
	header.Set("Accept", mediaType)
	header.Set("Flwr-Timestamp", timestamp)
	header.Set("Flwr-Public-Key", base64.StdEncoding.EncodeToString(l.publicKey))
	header.Set("Flwr-Signature", base64.StdEncoding.EncodeToString(signature))
	return err
}

func readResponse(response *http.Response) (protobuf.Fields, error) {
	switch status := response.StatusCode; {
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusUnsupportedMediaType,
		status == http.StatusOK && !strings.HasPrefix(response.Header.Get("Content-Type"), mediaType):
		return protobuf.Fields{}, ErrVersion
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxObjectBytes+1))
	switch {
	case err != nil:
		return protobuf.Fields{}, err
	case len(body) > maxObjectBytes:
		return protobuf.Fields{}, errTooLarge
	case response.StatusCode == http.StatusOK:
		return protobuf.Parse(body)
	}
	var failure struct{ Detail string }
	_ = json.Unmarshal(body, &failure) // the status says enough without it
	if strings.Contains(strings.ToLower(failure.Detail), "version") {
		return protobuf.Fields{}, fmt.Errorf("%w (it says %.120q)", ErrVersion, failure.Detail)
	}
	return protobuf.Fields{}, refusal{response.StatusCode, failure.Detail}
}
