// Package signed wraps a payload in the envelope that everything an owner
// signs travels in. Call [Format.Seal] to sign and [Format.Open] to check.
//
// The layout is in docs/pack-format.md.
package signed

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

// The causes for which an envelope is refused.
var (
	ErrOtherKind = errors.New("not a boldbox")
	ErrCut       = errors.New("cut short")
	ErrUnsigned  = errors.New("not signed")
	ErrDamaged   = errors.New("damaged")
	ErrForeign   = errors.New("signed by a key that is not trusted")
	ErrVersion   = errors.New("needs a newer boldbox")
)

const (
	magicSize   = 16
	headerSize  = magicSize + 4 + 8
	trailerSize = ed25519.PublicKeySize + ed25519.SignatureSize
)

// A Format is one kind of signed file. The kind is part of what is signed, so
// a signature on one kind never passes for another.
type Format struct {
	Kind    string // at most 8 bytes
	Version uint32 // what Seal writes, and the latest that Open reads
}

func (f Format) magic() []byte {
	return fmt.Appendf(nil, "%-*s", magicSize, "boldbox "+f.Kind)
}

// Seal returns the signed envelope of payload.
func (f Format) Seal(payload []byte, key ed25519.PrivateKey) []byte {
	data := slices.Grow(f.magic(), headerSize+len(payload)+trailerSize)
	data = binary.BigEndian.AppendUint32(data, f.Version)
	data = binary.BigEndian.AppendUint64(data, uint64(len(payload)))
	data = append(data, payload...)
	data = append(data, key.Public().(ed25519.PublicKey)...)
	return append(data, ed25519.Sign(key, data)...)
}

// Open returns the payload of an envelope that one of the trusted keys signed,
// and that key.
func (f Format) Open(data []byte, trusted ...ed25519.PublicKey) ([]byte, ed25519.PublicKey, error) {
	if !bytes.HasPrefix(f.magic(), data[:min(len(data), magicSize)]) {
		return nil, nil, fmt.Errorf("%w %s", ErrOtherKind, f.Kind)
	}
	if err := checkLength(data); err != nil {
		return nil, nil, fmt.Errorf("the %s is %w", f.Kind, err)
	}
	body, signature := data[:len(data)-ed25519.SignatureSize], data[len(data)-ed25519.SignatureSize:]
	signer := ed25519.PublicKey(bytes.Clone(body[len(body)-ed25519.PublicKeySize:]))
	switch version := Version(data); {
	case bytes.Count(signature, []byte{0}) == len(signature):
		return nil, nil, fmt.Errorf("the %s is %w", f.Kind, ErrUnsigned)
	case !ed25519.Verify(signer, body, signature):
		return nil, nil, fmt.Errorf("the %s is %w: its signature does not match its contents", f.Kind, ErrDamaged)
	case !slices.ContainsFunc(trusted, func(key ed25519.PublicKey) bool { return key.Equal(signer) }):
		return nil, nil, fmt.Errorf("the %s is %w (key %s)", f.Kind, ErrForeign, KeyID(signer))
	case version < 1 || version > f.Version:
		return nil, nil, fmt.Errorf("the %s %w: it has format %d, and this one reads up to format %d", f.Kind, ErrVersion, version, f.Version)
	}
	return data[headerSize : len(data)-trailerSize], signer, nil
}

// Version returns the format version of an envelope that [Format.Open] has accepted.
func Version(data []byte) uint32 { return binary.BigEndian.Uint32(data[magicSize:]) }

func checkLength(data []byte) error {
	if len(data) < headerSize {
		return fmt.Errorf("%w: it has only %d bytes", ErrCut, len(data))
	}
	const absurd = 1 << 40
	payload, rest := binary.BigEndian.Uint64(data[magicSize+4:]), uint64(len(data)-headerSize)
	switch {
	case payload > absurd || rest > payload+trailerSize:
		return fmt.Errorf("%w: its length does not match its header", ErrDamaged)
	case rest == payload:
		return ErrUnsigned
	case rest < payload+trailerSize:
		return fmt.Errorf("%w: it has %d of %d bytes", ErrCut, len(data), headerSize+payload+trailerSize)
	}
	return nil
}

// Cause words the refusal of a kind of file for a log, with nothing taken from
// the file: as the first of this package's causes, or of the others, that err wraps.
func Cause(err error, kind string, others ...error) string {
	if errors.Is(err, ErrOtherKind) {
		return ErrOtherKind.Error() + " " + kind
	}
	for _, cause := range append([]error{ErrCut, ErrUnsigned, ErrDamaged, ErrForeign, ErrVersion}, others...) {
		if errors.Is(err, cause) {
			return cause.Error()
		}
	}
	return "unreadable"
}

// KeyID is a short name by which people can tell keys apart.
func KeyID(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:8])
}
