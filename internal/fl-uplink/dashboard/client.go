package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
)

// ErrNotRunning reports that no server answers for the folder. A later call may find one.
var ErrNotRunning = errors.New("the coordinator is not running")

// A Client controls the coordinator whose [Server] uses Dir. It looks the server
// up for each call, so it outlasts a restart.
type Client struct{ Dir string }

// direct bypasses any proxy, which would see the token.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 2 * time.Minute}

// Snapshot returns the coordinator's current state.
func (c Client) Snapshot(ctx context.Context) (coordinator.Snapshot, error) {
	return call[coordinator.Snapshot](ctx, c, http.MethodGet, "snapshot", nil)
}

// Start begins a run, which goes on without the client.
func (c Client) Start(ctx context.Context, plan learn.Plan, options coordinator.RunOptions) (id string, err error) {
	run, err := learn.NewRun(plan)
	if err != nil {
		return "", err
	}
	var body bytes.Buffer
	encoded, err := run.Encode()
	if err := cmp.Or(err, gob.NewEncoder(&body).Encode(runRequest{encoded, options})); err != nil {
		return "", err
	}
	return call[string](ctx, c, http.MethodPost, "runs", &body)
}

// Run returns one run's current state.
func (c Client) Run(ctx context.Context, id string) (coordinator.Run, error) {
	return call[coordinator.Run](ctx, c, http.MethodGet, "runs/"+url.PathEscape(id), nil)
}

// Pack returns a finished run's signed pack.
func (c Client) Pack(ctx context.Context, id string) ([]byte, error) {
	return call[[]byte](ctx, c, http.MethodGet, "runs/"+url.PathEscape(id)+"/pack", nil)
}

// Cancel ends a run.
func (c Client) Cancel(ctx context.Context, id string) error {
	_, err := call[bool](ctx, c, http.MethodPost, "runs/"+url.PathEscape(id)+"/cancel", nil)
	return err
}

// find trusts the files only while a server holds the lock: after a crash, the port may be anyone's.
func (c Client) find() (address, token string, err error) {
	lock := flock.New(filepath.Join(c.Dir, lockFile))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return "", "", cmp.Or(err, ErrNotRunning)
	}
	where, whereErr := os.ReadFile(filepath.Join(c.Dir, urlFile))
	secret, secretErr := os.ReadFile(filepath.Join(c.Dir, TokenFile))
	return strings.TrimSpace(string(where)), strings.TrimSpace(string(secret)), cmp.Or(whereErr, secretErr)
}

func call[T any](ctx context.Context, c Client, method, path string, body io.Reader) (answer T, err error) {
	address, token, err := c.find()
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, method, address+"/api/"+path, body)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	var content []byte
	response, err := direct.Do(request)
	if err == nil {
		defer response.Body.Close()
		content, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return answer, cmp.Or(ctx.Err(), fmt.Errorf("%w (%w)", ErrNotRunning, err))
	}
	if response.StatusCode != http.StatusOK {
		return answer, errors.New(strings.TrimSpace(string(content)))
	}
	err = gob.NewDecoder(bytes.NewReader(content)).Decode(&answer)
	return answer, err
}
