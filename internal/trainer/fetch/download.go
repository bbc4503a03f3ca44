package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const tries = 6

// ErrMissing is wrapped by the error for a file that the server does not have.
var ErrMissing = errors.New("not on the server")

var errTooLarge = fmt.Errorf("it is larger than %d MiB", MaxFileBytes>>20)

// A download gathers a file in the staging folder, beside a note of which
// version of it the bytes are from.
type download struct {
	file
	*fetcher
	final, partial, version, replaced string
}

// get makes sure that a whole copy of f is in the tree, and reports whether it had to download one.
func (t *fetcher) get(ctx context.Context, f file) (downloaded bool, err error) {
	partial := filepath.Join(t.staging, strings.ReplaceAll(f.path, "/", "+"))
	d := download{f, t, filepath.Join(t.Dir, f.path), partial + ".part", partial + ".version", partial + ".replaced"}
	if d.verify(d.final) == nil {
		return false, nil
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = t.Pause, 2
	_, err = backoff.Retry(ctx, func() (any, error) { return nil, d.attempt(ctx) }, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries))
	if err == nil {
		err = d.publish()
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", f.path, err)
	}
	return true, nil
}

func (d download) verify(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() > MaxFileBytes {
		return cmp.Or(err, errTooLarge)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return d.check(data)
}

func (d download) publish() error {
	if err := os.MkdirAll(filepath.Dir(d.final), 0o755); err != nil {
		return err
	}
	// What looked damaged may be the user's own edit, so it is set aside.
	switch err := os.Rename(d.final, d.replaced); {
	case err == nil && d.Replaced != nil:
		d.Replaced(d.final, d.replaced)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	defer d.discard()
	return os.Rename(d.partial, d.final)
}

// discard forgets the partial file. Without its version, it is never resumed.
func (d download) discard() {
	_ = os.Remove(d.version)
	_ = os.Remove(d.partial)
}

// attempt completes the partial file with one request.
func (d download) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.Stall, func() { cancel(fmt.Errorf("the server sent nothing for %v", d.Stall)) })
	defer watchdog.Stop()

	response, offset, err := d.request(ctx)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if offset, err = d.accept(response, offset); err != nil {
		return err
	}
	if err := d.store(watched{response.Body, func() { watchdog.Reset(d.Stall) }}, offset); err != nil {
		return err
	}
	if err := d.verify(d.partial); err != nil {
		d.discard()
		return err
	}
	return nil
}

// request asks for the bytes from offset on, provided that the file has not changed.
func (d download) request(ctx context.Context) (response *http.Response, offset int64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.base.JoinPath(d.path).String(), nil)
	if err != nil {
		return nil, 0, backoff.Permanent(err)
	}
	request.Header.Set("Accept-Encoding", "identity") // ranges count the bytes as they are sent
	version, _ := os.ReadFile(d.version)              // without one, the file starts afresh
	if info, err := os.Stat(d.partial); err == nil && info.Size() > 0 && len(version) > 0 {
		offset = info.Size()
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		request.Header.Set("If-Range", string(version))
	}
	response, err = d.client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the caller names the file
	}
	return response, offset, err
}

// accept returns where in the file the response's body belongs.
func (d download) accept(r *http.Response, offset int64) (int64, error) {
	answer := fmt.Errorf("the server answered %d %s", r.StatusCode, http.StatusText(r.StatusCode))
	switch code := r.StatusCode; {
	case code == http.StatusNotFound:
		return 0, backoff.Permanent(ErrMissing)
	case code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		return 0, answer
	case code == http.StatusRequestedRangeNotSatisfiable || code == http.StatusPartialContent && !continues(r, offset):
		d.discard()
		return 0, errors.New("the server did not send the rest of the file")
	case code != http.StatusOK && code != http.StatusPartialContent:
		return 0, backoff.Permanent(answer)
	case r.ContentLength > MaxFileBytes:
		return 0, backoff.Permanent(errTooLarge)
	case r.ContentLength < 0 && len(r.TransferEncoding) == 0 && r.ProtoMajor < 2:
		return 0, errors.New("the server does not say where the file ends, so a cut copy would look whole")
	case code == http.StatusPartialContent:
		return offset, nil
	}
	d.discard()
	return 0, os.WriteFile(d.version, []byte(cmp.Or(r.Header.Get("ETag"), r.Header.Get("Last-Modified"))), 0o644)
}

// continues reports whether a partial response runs from offset to the file's end.
func continues(r *http.Response, offset int64) bool {
	size := offset + r.ContentLength
	return r.Header.Get("Content-Range") == fmt.Sprintf("bytes %d-%d/%d", offset, size-1, size)
}

func (d download) store(body io.Reader, offset int64) error {
	out, err := os.OpenFile(d.partial, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return backoff.Permanent(err)
	}
	written, err := io.Copy(io.NewOffsetWriter(out, offset), io.LimitReader(body, MaxFileBytes+1-offset))
	err = cmp.Or(err, out.Sync(), out.Close())
	if offset+written > MaxFileBytes {
		d.discard()
		return backoff.Permanent(errTooLarge)
	}
	return err
}

// watched calls alive each time that a read returns.
type watched struct {
	io.Reader
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.alive()
	return w.Reader.Read(p)
}
