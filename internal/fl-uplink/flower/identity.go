package flower

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

// NewKey returns a node's private key, as x509.ParseECPrivateKey reads it.
func NewKey() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return x509.MarshalECPrivateKey(key)
}

// ParseAuthority reads the certificates, in PEM, that vouch for a server. It refuses
// a public authority, since a node with no clock would take any certificate that it ever issued for the name.
func ParseAuthority(text []byte) (authority []*x509.Certificate, err error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return nil, fmt.Errorf("it holds a %.30q, and should hold only certificates", block.Type)
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, err
		}
		if _, err := certificate.Verify(x509.VerifyOptions{}); err == nil && certificate.IsCA {
			return nil, errors.New("it is a widely trusted authority, which vouches for other servers too: give the server's own certificate instead")
		}
		authority = append(authority, certificate)
	}
	if authority == nil {
		return nil, errors.New("it holds no certificate in PEM form")
	}
	return authority, nil
}

// ErrImpostor is a server that the authority does not vouch for.
var ErrImpostor = errors.New("the server's certificate is refused")

// verify checks a server's chain, and its host name unless its own certificate is pinned.
// A clock that is earlier than a certificate is taken to be unset.
func verify(state tls.ConnectionState, authority []*x509.Certificate, host string, now time.Time) error {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	if !slices.ContainsFunc(authority, state.PeerCertificates[0].Equal) {
		options.DNSName = host
	}
	for _, certificate := range authority {
		options.Roots.AddCert(certificate)
	}
	for _, certificate := range slices.Concat(authority, state.PeerCertificates) {
		options.Intermediates.AddCert(certificate)
		if options.CurrentTime.Before(certificate.NotBefore) {
			options.CurrentTime = certificate.NotBefore
		}
	}
	if _, err := state.PeerCertificates[0].Verify(options); err != nil {
		return fmt.Errorf("%w: %w", ErrImpostor, err)
	}
	return nil
}
