package uplink

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
)

// An Enrolment is all that a site needs to join. It holds the site's secret key.
type Enrolment struct {
	Site        string
	Key         ed25519.PrivateKey
	Coordinator ed25519.PublicKey
	// Address is the coordinator's host:port.
	Address string
}

// Validate checks an enrolment that was read from a file.
func (e Enrolment) Validate() error {
	if e.Site == "" || len(e.Key) != ed25519.PrivateKeySize || len(e.Coordinator) != ed25519.PublicKeySize {
		return errors.New("the enrolment lacks the site's name or a whole key")
	}
	host, port, _ := net.SplitHostPort(e.Address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if parsed, err := url.Parse("https://" + e.Address); err != nil || portErr != nil || parsed.Host != e.Address || host == "" || number == 0 {
		return fmt.Errorf("the coordinator's address is host:port, not %q", e.Address)
	}
	return nil
}

// TLS returns the configuration for either side of a link. accept checks the
// peer's key, which the handshake then proves that the peer holds.
func TLS(own ed25519.PrivateKey, accept func(ed25519.PublicKey) error) (*tls.Config, error) {
	// The certificate only carries the key. Nobody reads its names or dates.
	blank := new(x509.Certificate)
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, own.Public(), own)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: own}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // VerifyConnection takes the place of authorities
		VerifyConnection:       func(state tls.ConnectionState) error { return accept(PeerKey(&state)) },
	}, nil
}

// PeerKey returns the other side's key, or nil if it is not an Ed25519 key.
func PeerKey(state *tls.ConnectionState) ed25519.PublicKey {
	key, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	return key
}
