package coordinator

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/durable"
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
	// File is the name of the file that a workstation joins with, if that is known.
	File string `json:",omitempty"`
}

// A registryState is what the Registry's file holds.
type registryState struct {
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
		err = r.update(func(*registryState) (string, error) { return "opened a new state folder", nil })
	}
	return r, err
}

func (r *Registry) path(names ...string) string { return filepath.Join(r.dir, filepath.Join(names...)) }

const registryFile = "registry.json"

// readFile retries on Windows, where a read fails while another process replaces the file.
func (r *Registry) readFile() ([]byte, error) { return robustio.ReadFile(r.path(registryFile)) }

func (r *Registry) read() (*registryState, error) {
	data, err := r.readFile()
	if err != nil {
		return new(registryState), err
	}
	return r.parse(data)
}

func (r *Registry) parse(data []byte) (*registryState, error) {
	state := new(registryState)
	err := json.Unmarshal(data, state)
	if err == nil {
		err = checkFormat(state.Format)
	}
	if err == nil && len(state.Key) != ed25519.PrivateKeySize {
		err = errors.New("the coordinator's key is damaged")
	}
	if err != nil {
		return state, fmt.Errorf("%s: %w", r.path(registryFile), err)
	}
	return state, nil
}

// update changes the registry under a lock, and audits the line that edit returns.
func (r *Registry) update(edit func(*registryState) (line string, err error)) error {
	lock := flock.New(r.path("registry.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	state, err := r.read()
	if errors.Is(err, fs.ErrNotExist) {
		state.Format = stateFormat
		_, state.Key, err = ed25519.GenerateKey(nil)
	}
	if err != nil {
		return err
	}
	line, err := edit(state)
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(state, "", "\t")
	if err != nil {
		return err
	}
	if err := durable.WriteFile(r.path(registryFile), data); err != nil {
		return err
	}
	// The change stands even if the log cannot take it: a new key must reach its owner.
	_ = r.audit(line, os.O_SYNC)
	return nil
}
