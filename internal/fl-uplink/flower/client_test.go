package flower

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boldbox/boldbox/internal/protobuf"
)

// serve is reached by a name that its certificate lacks.
func serve(t *testing.T, handler http.HandlerFunc) Server {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := NewKey()
	if err != nil {
		t.Fatal(err)
	}
	return Server{
		Address: strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1), Key: key,
		Authority: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}
}

func TestAWrongClockIsSetByTheServer(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		if signed, _ := time.Parse(time.RFC3339, r.Header.Get("Flwr-Timestamp")); time.Since(signed) < -5*time.Second || time.Since(signed) > 305*time.Second {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write(protobuf.Message{}.Uint(1, 7))
	})
	for _, now := range []time.Time{time.Unix(-60, 0), time.Now().Add(time.Hour)} {
		l, err := newLink(server, now)
		if err != nil {
			t.Fatal(err)
		}
		if node, err := l.activate(t.Context()); node != 7 || err != nil {
			t.Errorf("with the clock at %v: node %d, %v", now, node, err)
		}
	}
}

func TestOnlyTheAuthoritysLiveCertificatesPass(t *testing.T) {
	authority, err := ParseAuthority(serve(t, http.NotFound).Authority)
	if err != nil {
		t.Fatal(err)
	}
	state := tls.ConnectionState{PeerCertificates: authority}
	if err := verify(state, authority, "localhost", authority[0].NotAfter.Add(time.Hour)); !errors.Is(err, ErrImpostor) {
		t.Errorf("an expired certificate: %v", err)
	}
	other := &x509.Certificate{Raw: []byte("another"), RawSubject: authority[0].RawSubject}
	if err := verify(state, []*x509.Certificate{other}, "localhost", time.Now()); !errors.Is(err, ErrImpostor) {
		t.Errorf("another authority's certificate: %v", err)
	}
}

func TestAnotherVersionIsNamed(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"no such call": http.NotFound,
		"gRPC":         func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "application/grpc") },
		"gRPC reset":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"version check": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"detail": "Runtime version mismatch"}`, http.StatusPreconditionFailed)
		},
	} {
		client := Client{Server: serve(t, handler), Offline: func(err error) { t.Fatalf("%s: it would try again after: %v", name, err) }}
		if err := client.Run(t.Context()); !errors.Is(err, ErrVersion) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnUnreadableMessageGetsAnErrorReply(t *testing.T) {
	for cause, content := range map[string][]byte{"malformed": []byte("rubbish"), "limit of 16 MiB": make([]byte, maxObjectBytes)} {
		var pushed atomic.Value
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			switch path.Base(r.URL.Path) {
			case "pull-messages":
				_, _ = w.Write(protobuf.Message{}.Bytes(2, protobuf.Message{}.Bytes(1, protobuf.Message{}.Text(idField, "asked"))))
			case "pull-object":
				_, _ = w.Write(protobuf.Message{}.Uint(1, 1).Uint(2, 1).Bytes(3, content))
			case "deactivate-node":
				t.Error("the node went offline before its last reply could be collected")
			case "push-messages":
				body, _ := io.ReadAll(r.Body)
				pushed.Store(body)
			}
		})
		client := Client{
			Server: server, Ready: func(last error) error { return last },
			Answer:  func(context.Context, *Request) (*Reply, error) { return nil, errors.New("it was answered") },
			Offline: func(err error) { t.Fatal(err) },
		}
		err := client.Run(t.Context())
		if reply, _ := pushed.Load().([]byte); !bytes.Contains(reply, []byte(cause)) || !bytes.Contains(reply, []byte("asked")) {
			t.Errorf("want %q; the node said %v, and replied %q", cause, err, reply)
		}
	}
}

func TestTheHostNameIsCheckedUnlessTheCertificateIsPinned(t *testing.T) {
	public, key, err := ed25519.GenerateKey(nil)
	issue := func(template, parent *x509.Certificate) []*x509.Certificate {
		template.NotBefore, template.NotAfter = time.Now(), time.Now().Add(time.Hour)
		der, createErr := x509.CreateCertificate(rand.Reader, template, parent, public, key)
		certificates, parseErr := x509.ParseCertificates(der)
		if err := errors.Join(err, createErr, parseErr); err != nil {
			t.Fatal(err)
		}
		return certificates
	}
	root := &x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, IsCA: true, BasicConstraintsValid: true}
	authority := issue(root, root)
	own := issue(&x509.Certificate{DNSNames: []string{"flower.example"}}, authority[0])
	state, unset := tls.ConnectionState{PeerCertificates: own}, time.Unix(0, 0)
	if err := errors.Join(verify(state, authority, "flower.example", unset), verify(state, own, "other.example", unset)); err != nil {
		t.Error(err)
	}
	if err := verify(state, authority, "other.example", unset); !errors.Is(err, ErrImpostor) {
		t.Errorf("another of the authority's servers: %v", err)
	}
}
