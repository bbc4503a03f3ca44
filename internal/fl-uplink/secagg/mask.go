package secagg

import (
	"crypto/ecdh"
	"encoding/binary"
	"math"
	"runtime"

	"golang.org/x/crypto/chacha20"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/boldbox/boldbox/internal/parallel"
)

// A mask is a ChaCha20 key stream that is added to a vector, or subtracted.
// AES would run in plain Go on a Pi 4, slowly and not in constant time.
type mask struct {
	key      [chacha20.KeySize]byte
	subtract bool
}

// pairMask is the mask between two sites. The earlier adds it and the later subtracts it.
func pairMask(own *ecdh.PrivateKey, ownIndex int, other Keys, otherIndex int) (mask, error) {
	key, err := agree(own, other.Mask, "mask")
	if err != nil {
		return mask{}, err
	}
	return mask{[chacha20.KeySize]byte(key), ownIndex > otherIndex}, nil
}

// pieceWords of a vector and their noise fit in the first-level cache. Each piece has its own nonce.
const pieceWords = 1024

type nonce = [chacha20.NonceSize]byte

func apply(words []uint64, masks []mask) {
	stream := plainStream
	if runtime.GOARCH == "amd64" {
		stream = sealedStream
	}
	buffers := make([][8*pieceWords + chacha20poly1305.Overhead]byte, parallel.Workers())
	parallel.For((len(words)+pieceWords-1)/pieceWords, func(worker, index int) {
		part := words[index*pieceWords : min((index+1)*pieceWords, len(words))]
		noise := buffers[worker][:8*len(part)]
		var number nonce
		binary.LittleEndian.PutUint64(number[:], uint64(index))
		for i := range masks {
			stream(noise, &masks[i].key, &number)
			addWords(part, noise, masks[i].subtract)
		}
	})
}

// plainStream fills noise from the stream's second block on, where a sealed message starts.
func plainStream(noise []byte, key *[chacha20.KeySize]byte, number *nonce) {
	cipher, _ := chacha20.NewUnauthenticatedCipher(key[:], number[:]) // only their lengths could be wrong
	cipher.SetCounter(1)
	clear(noise)
	cipher.XORKeyStream(noise, noise)
}

// sealedStream gives the same bytes, and needs room for a tag after them. On
// x86 the library has vector code for sealing alone.
func sealedStream(noise []byte, key *[chacha20.KeySize]byte, number *nonce) {
	seal, _ := chacha20poly1305.New(key[:]) // as above
	clear(noise)
	seal.Seal(noise[:0], number[:], noise, nil)
}

func addWords(words []uint64, data []byte, subtract bool) {
	factor := uint64(1)
	if subtract {
		factor = math.MaxUint64
	}
	for i := 0; i < len(words) && len(data) >= 8; i, data = i+1, data[8:] {
		words[i] += factor * binary.LittleEndian.Uint64(data)
	}
}
