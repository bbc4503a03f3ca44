package image

import (
	"bytes"
	_ "embed"
	"errors"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/gzip"
)

// PrebuiltFile is empty in the source. A release lays [Kit.Encode]'s result over it.
const PrebuiltFile = "image/prebuilt.kit"

//go:embed prebuilt.kit
var prebuilt []byte

// PrebuiltKit returns the kit that a released program carries, and nil in any other.
func PrebuiltKit() (*Kit, error) {
	if len(prebuilt) == 0 {
		return nil, nil
	}
	r, err := gzip.NewReader(bytes.NewReader(prebuilt))
	if err != nil {
		return nil, err
	}
	kit := new(Kit)
	return kit, cbor.NewDecoder(r).Decode(kit)
}

// Encode gives the same bytes for the same kit.
func (k *Kit) Encode() ([]byte, error) {
	mode, err := cbor.CoreDetEncOptions().EncMode()
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	err = errors.Join(mode.NewEncoder(w).Encode(k), w.Close())
	return packed.Bytes(), err
}
