package coordinator

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/secagg"
)

// stateFormat is the version of every file in the state folder.
const stateFormat = 1

func checkFormat(format int) error {
	if format != stateFormat {
		return fmt.Errorf("it has format %d, and this boldbox reads format %d", format, stateFormat)
	}
	return nil
}

// A Registry is the state folder's list of sites and releases. Any process may
// use it at any time, and a running coordinator follows it.
type Registry struct{ dir string }

// A Member is an enrolled site. Its secret key is never stored here.
type Member struct {
	Name     string
	Key      ed25519.PublicKey
	Address  string // at which it dials the coordinator
	Enrolled time.Time
	Revoked  bool
}

// A register is what the Registry's file holds.
type register struct {
	Format int
	// Key is the coordinator's own for TLS. It signs no pack.
	Key      ed25519.PrivateKey
	Members  []Member
	Releases []uplink.Release // oldest first
}

// OpenRegistry opens a state folder, and makes it if there is none.
func OpenRegistry(dir string) (*Registry, error) {
	r := &Registry{dir}
	for _, folder := range []string{"releases", "runs"} {
		if err := os.MkdirAll(r.path(folder), 0o700); err != nil {
			return nil, err
		}
	}
	_, err := r.read()
	if errors.Is(err, fs.ErrNotExist) {
		err = r.update(func(*register) (string, error) { return "opened a new state folder", nil })
	}
	return r, err
}

func (r *Registry) path(names ...string) string { return filepath.Join(r.dir, filepath.Join(names...)) }

const registerFile = "registry.json"

func (r *Registry) read() (*register, error) {
	data, err := os.ReadFile(r.path(registerFile))
	if err != nil {
		return new(register), err
	}
	return r.parse(data)
}

func (r *Registry) parse(data []byte) (*register, error) {
	book := new(register)
	err := json.Unmarshal(data, book)
	if err == nil {
		err = checkFormat(book.Format)
	}
	if err == nil && len(book.Key) != ed25519.PrivateKeySize {
		err = errors.New("the coordinator's key is damaged")
	}
	if err != nil {
		return book, fmt.Errorf("%s: %w", r.path(registerFile), err)
	}
	return book, nil
}

// update changes the register under a lock, and audits the line that edit returns.
func (r *Registry) update(edit func(*register) (line string, err error)) error {
	lock := flock.New(r.path("registry.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	book, err := r.read()
	if errors.Is(err, fs.ErrNotExist) {
		book.Format = stateFormat
		_, book.Key, err = ed25519.GenerateKey(nil)
	}
	if err != nil {
		return err
	}
	line, err := edit(book)
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(book, "", "\t")
	if err != nil {
		return err
	}
	if err := atomicwriter.WriteFile(r.path(registerFile), data, 0o600); err != nil {
		return err
	}
	// The change stands even if the log cannot take it: a new key must reach its owner.
	_ = r.audit(line)
	return nil
}

func (book *register) member(name string) *Member {
	if i := slices.IndexFunc(book.Members, func(m Member) bool { return strings.EqualFold(m.Name, name) }); i >= 0 {
		return &book.Members[i]
	}
	return nil
}

// The causes for which a name is refused.
var (
	ErrEnrolled    = errors.New("is enrolled already")
	ErrNotEnrolled = errors.New("is not enrolled")
)

// Add enrols a site that is new or was revoked. It will dial the coordinator at
// address. The Enrolment holds the only copy of the site's key.
func (r *Registry) Add(name, address string) (uplink.Enrolment, error) {
	return r.issue(name, address, "enrolled", func(book *register) error {
		if book.enrolled(name) {
			return fmt.Errorf("site %q %w", book.member(name).Name, ErrEnrolled)
		}
		_, err := book.place(name)
		return err
	})
}

// place returns a site's entry, and makes one if there is none.
func (book *register) place(name string) (*Member, error) {
	switch {
	case name == "" || len(name) > 64 || name != strings.TrimSpace(uplink.Line(name)):
		return nil, fmt.Errorf("a site's name is 1 to 64 bytes of printable text with no space at either end, not %.80q", name)
	case book.member(name) != nil:
	case len(book.Members) >= secagg.MaxSites:
		return nil, fmt.Errorf("a federation has at most %d sites", secagg.MaxSites)
	default:
		book.Members = append(book.Members, Member{Name: name})
	}
	return book.member(name), nil
}

// Rekey gives an enrolled site a new key, and shuts the old one out.
func (r *Registry) Rekey(name, address string) (uplink.Enrolment, error) {
	return r.issue(name, address, "gave a new key to", func(book *register) error {
		if !book.enrolled(name) {
			return fmt.Errorf("site %q %w", name, ErrNotEnrolled)
		}
		return nil
	})
}

func (r *Registry) issue(name, address, verb string, admit func(*register) error) (e uplink.Enrolment, err error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return e, err
	}
	err = r.update(func(book *register) (string, error) {
		if err := admit(book); err != nil {
			return "", err
		}
		member := book.member(name)
		*member = Member{Name: member.Name, Key: public, Address: address, Enrolled: time.Now().UTC()}
		e = uplink.Enrolment{Site: member.Name, Key: private, Coordinator: book.Key.Public().(ed25519.PublicKey), Address: address}
		return verb + " " + member.Name, e.Validate()
	})
	return e, err
}

// Revoke shuts a site out.
func (r *Registry) Revoke(name string) error {
	return r.update(func(book *register) (string, error) {
		member := book.member(name)
		if member == nil {
			return "", fmt.Errorf("site %q %w", name, ErrNotEnrolled)
		}
		member.Revoked = true
		return "revoked " + member.Name, nil
	})
}

// List returns the sites in the order of their enrolment.
func (r *Registry) List() ([]Member, error) {
	book, err := r.read()
	return book.Members, err
}
