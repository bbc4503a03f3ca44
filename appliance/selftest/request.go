package selftest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack"
)

// RequestFile is the name of a request, at the top of a stick.
const RequestFile = "boldbox.selftest"

const maxRequestSize = 16 << 20

var requestFormat = signed.Format{Kind: "selftest", Version: 1}

// A Request asks a device for its self-test.
type Request struct {
	// Quick gives rough figures sooner.
	Quick bool
	// Reference is benchmarked after the device's own packs. It travels in the
	// request, so that the device needs no code to make one. It may be untrained.
	Reference *modelpack.Pack
}

// Sign returns the content of a [RequestFile].
func (r Request) Sign(owner ed25519.PrivateKey) ([]byte, error) {
	payload, err := cbor.Marshal(r)
	if err != nil {
		return nil, err
	}
	return requestFormat.Seal(payload, owner), nil
}

// findRequest returns the request's name as the stick spells it, or "".
func findRequest(fsys fs.FS) string {
	entries, _ := fs.ReadDir(fsys, ".") // the search for scans reports a failure
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Type().IsRegular() && strings.EqualFold(e.Name(), RequestFile) })
	if i < 0 {
		return ""
	}
	return entries[i].Name()
}

func readRequest(fsys fs.FS, name string, owner ed25519.PublicKey) (r Request, err error) {
	if info, err := fs.Stat(fsys, name); err == nil && info.Size() > maxRequestSize {
		return r, fmt.Errorf("larger than the limit of %d MiB", maxRequestSize>>20)
	}
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return r, err
	}
	payload, _, err := requestFormat.Open(data, owner)
	if err != nil {
		return r, err
	}
	decoding, err := cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()
	if err == nil {
		err = decoding.Unmarshal(payload, &r)
	}
	if err != nil {
		return r, err
	}
	p := r.Reference
	if p == nil || p.Atlas == nil || p.Recipe == nil || p.Network == nil {
		return r, errors.New("without a network to benchmark")
	}
	return r, errors.Join(p.Atlas.Validate(), p.Recipe.Validate(), p.Network.Validate())
}
