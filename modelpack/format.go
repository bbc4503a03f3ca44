package modelpack

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/boldbox/boldbox/internal/signed"
)

// FormatVersion is the version of the packs that this package writes.
const FormatVersion = 2

// MaxSize limits a pack, both as a file and unpacked. The largest network on
// 1,000 regions takes a seventh of it.
const MaxSize = 512 << 20

var format = signed.Format{Kind: "pack", Version: FormatVersion}

var (
	// Sorted keys make the same pack the same bytes.
	encoding = must(cbor.EncOptions{Sort: cbor.SortCoreDeterministic}.EncMode())
	// A key from a later boldbox may affect results, so it must not be ignored.
	decoding = must(cbor.DecOptions{
		MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid, ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
	}.DecMode())

	compressor   = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)))
	decompressor = must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxSize)))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// contents is a pack's payload.
type contents struct {
	ID       string
	Pack     *Pack
	SelfTest *selfTest
}

// Encode returns the signed file.
func (p *Pack) Encode(key ed25519.PrivateKey) ([]byte, error) {
	if err := p.validate(); err != nil {
		return nil, fmt.Errorf("the pack is unsound: %w", err)
	}
	p.withholdUnprovenCalls()
	hash, nameless := sha256.New(), *p
	nameless.Name, nameless.Serial = "", 0
	if err := encoding.NewEncoder(hash).Encode(&nameless); err != nil {
		return nil, err
	}
	p.id = hex.EncodeToString(hash.Sum(nil)[:6])
	var err error
	if p.test, err = newSelfTest(p); err != nil {
		return nil, fmt.Errorf("the pack is unsound: %w", err)
	}
	payload, err := encoding.Marshal(contents{p.id, p, &p.test})
	if err != nil {
		return nil, err
	}
	if len(payload) > MaxSize {
		return nil, fmt.Errorf("the pack takes %d MiB, and the limit is %d MiB", len(payload)>>20, MaxSize>>20)
	}
	p.signer, p.format = key.Public().(ed25519.PublicKey), FormatVersion
	return format.Seal(compressor.EncodeAll(payload, nil), key), nil
}

// Decode returns the pack in data if one of the trusted keys signed it.
// Nothing is parsed before the signature has been checked.
func Decode(data []byte, trusted ...ed25519.PublicKey) (*Pack, error) {
	payload, signer, err := format.Open(data, trusted...)
	if err != nil {
		return nil, err
	}
	p, err := decodePayload(payload)
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return nil, fmt.Errorf("the pack %w: it holds something that this one does not know", signed.ErrVersion)
	} else if err != nil {
		return nil, fmt.Errorf("the pack is signed but unsound: %w", err)
	}
	p.signer, p.format = signer, signed.Version(data)
	return p, nil
}

// Resign returns a pack file under another signature, if one of the trusted
// keys signed it. Its format and its id stay as they are.
func Resign(data []byte, key ed25519.PrivateKey, trusted ...ed25519.PublicKey) ([]byte, error) {
	payload, _, err := format.Open(data, trusted...)
	if err != nil {
		return nil, err
	}
	return signed.Format{Kind: format.Kind, Version: signed.Version(data)}.Seal(payload, key), nil
}

func decodePayload(payload []byte) (*Pack, error) {
	payload, err := decompressor.DecodeAll(payload, nil)
	if err != nil {
		return nil, err
	}
	p := new(Pack)
	decoded := contents{Pack: p, SelfTest: &p.test}
	if err := decoding.Unmarshal(payload, &decoded); err != nil {
		return nil, err
	}
	p.id = decoded.ID
	if err := p.validate(); err != nil {
		return nil, err
	}
	p.withholdUnprovenCalls()
	p.Network.Prepare()
	return p, nil
}

// ReadFile returns the bytes of a pack file, unless it is too large to be one.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, where a pack was expected", path)
	} else if err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: not a boldbox pack: it is larger than %d MiB", path, MaxSize>>20)
	}
	return io.ReadAll(io.LimitReader(file, MaxSize))
}

// Open reads and decodes a pack file.
func Open(path string, trusted ...ed25519.PublicKey) (*Pack, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, err := Decode(data, trusted...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
