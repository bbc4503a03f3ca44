package packstore

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack"
)

// A roll-back's payload is its serial, big-endian, and then the whole pack.
var rollBackFormat = signed.Format{Kind: "rollback", Version: 1}

const serialSize = 8

// RollBack returns an order to install a signed pack as though it had the given serial.
func RollBack(pack []byte, serial uint64, owner ed25519.PrivateKey) []byte {
	return rollBackFormat.Seal(append(binary.BigEndian.AppendUint64(nil, serial), pack...), owner)
}

// IsFileName reports whether a file's name is that of a pack or a roll-back.
func IsFileName(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".pack" || extension == ".rollback"
}

// A release is a pack and its place in the owner's order.
type release struct {
	pack     *modelpack.Pack
	serial   uint64
	rollBack bool
}

func decode(data []byte, trusted []ed25519.PublicKey) (release, error) {
	pack, err := modelpack.Decode(data, trusted...)
	if err == nil {
		return release{pack: pack, serial: pack.Serial}, nil
	}
	if !errors.Is(err, signed.ErrOtherKind) {
		return release{}, err
	}
	order, _, orderErr := rollBackFormat.Open(data, trusted...)
	switch {
	case errors.Is(orderErr, signed.ErrOtherKind):
		return release{}, err
	case orderErr != nil:
		return release{}, orderErr
	case len(order) < serialSize:
		return release{}, fmt.Errorf("the roll-back is %w", signed.ErrCut)
	}
	pack, err = modelpack.Decode(order[serialSize:], trusted...)
	return release{pack: pack, serial: binary.BigEndian.Uint64(order), rollBack: true}, err
}

// slot is the same for packs that replace each other, and safe in a file name.
// An autism pack's depends on its atlas alone, as it did before there were other targets.
func (r release) slot() string {
	key := fmt.Append(nil, len(r.pack.Atlas.Regions), " ", strings.ToLower(r.pack.Atlas.Name))
	if target := r.pack.Target.Key(); target != "" {
		key = fmt.Appendf(nil, "%q %s", target, key)
	}
	sum := sha256.Sum256(key)
	return fmt.Sprintf("%x", sum[:8])
}

// fileName sorts a slot's releases from old to new.
func (r release) fileName() string { return fmt.Sprintf("%s-%020d.pack", r.slot(), r.serial) }

func slotOf(fileName string) string {
	slot, _, _ := strings.Cut(fileName, "-")
	return slot
}
