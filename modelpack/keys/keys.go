// Package keys keeps a workstation's signing key and the keys of others whom
// it trusts. Call [Open] on the state folder.
package keys

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack"
)

const (
	ownerFile  = "owner.key"
	serialFile = "serial"
	trustedDir = "trusted"
)

// A Ring is the keys in one folder.
type Ring struct {
	// Owner signs this workstation's packs.
	Owner ed25519.PrivateKey
	dir   string
}

// Open returns the keys in dir, and makes the signing key on first use. A key
// that cannot be read is an error and is never replaced: cards depend on it.
func Open(dir string) (*Ring, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	r := &Ring{dir: dir}
	path := filepath.Join(dir, ownerFile)
	var err error
	if _, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		err = r.locked(func() error { return create(path) })
	}
	if err != nil {
		return nil, err
	}
	r.Owner, err = read[ed25519.PrivateKey](path, x509.ParsePKCS8PrivateKey)
	return r, err
}

func create(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil // another process came first
	}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func read[Key any](path string, parse func([]byte) (any, error)) (key Key, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return key, err
	}
	// Windows PowerShell's ">" writes UTF-16, and Notepad may add a byte order mark.
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return key, fmt.Errorf("%s: %w", path, err)
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return key, fmt.Errorf("%s: not a PEM key file", path)
	}
	parsed, _ := parse(block.Bytes) // the parser's ASN.1 details help nobody
	key, ok := parsed.(Key)
	if !ok {
		return key, fmt.Errorf("%s: does not hold an %T", path, key)
	}
	return key, nil
}

func (r *Ring) locked(change func() error) error {
	lock := flock.New(filepath.Join(r.dir, "keys.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

// Public returns the key that verifies this workstation's signatures.
func (r *Ring) Public() ed25519.PublicKey {
	return r.Owner.Public().(ed25519.PublicKey)
}

// PEM returns a public key in the form that [Ring.Trust] takes.
func PEM(key ed25519.PublicKey) ([]byte, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}

// Trust adds the public key in a PEM file to those whose packs open here.
func (r *Ring) Trust(path string) (ed25519.PublicKey, error) {
	key, err := read[ed25519.PublicKey](path, x509.ParsePKIXPublicKey)
	if err != nil {
		return nil, err
	}
	text, err := PEM(key)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(r.dir, trustedDir), 0o700); err != nil {
		return nil, err
	}
	return key, durable.WriteFile(filepath.Join(r.dir, trustedDir, signed.KeyID(key)+".pub"), text)
}

// Trusted returns the owner's public key and every key added by [Ring.Trust].
func (r *Ring) Trusted() ([]ed25519.PublicKey, error) {
	// On a stick or a share, macOS puts a "._" file beside each.
	names, _ := fs.Glob(os.DirFS(r.dir), trustedDir+"/[^.]*.pub") // fails only for a malformed pattern
	trusted := []ed25519.PublicKey{r.Public()}
	for _, name := range names {
		key, err := read[ed25519.PublicKey](filepath.Join(r.dir, name), x509.ParsePKIXPublicKey)
		if err != nil {
			return nil, err
		}
		trusted = append(trusted, key)
	}
	return trusted, nil
}

// OpenPack opens a pack that one of the Trusted keys signed.
func (r *Ring) OpenPack(path string) (*modelpack.Pack, error) {
	trusted, err := r.Trusted()
	if err != nil {
		return nil, err
	}
	return modelpack.Open(path, trusted...)
}

// NextSerial returns a number greater than any that it has returned before.
// It follows the clock where it can, so the order survives moving the key alone
// to another workstation.
func (r *Ring) NextSerial() (uint64, error) {
	serial := uint64(max(1, time.Now().Unix()))
	path := filepath.Join(r.dir, serialFile)
	err := r.locked(func() error {
		text, err := os.ReadFile(path)
		if err == nil {
			var last uint64
			last, err = strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
			serial = max(serial, last+1)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", path, err)
		}
		return durable.WriteFile(path, fmt.Appendln(nil, serial))
	})
	return serial, err
}
