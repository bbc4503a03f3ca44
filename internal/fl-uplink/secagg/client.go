package secagg

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// A Client is one site's part in one sum. It takes each step once, in order.
type Client struct {
	quorum           int
	sealKey, maskKey *ecdh.PrivateKey
	seed             [32]byte // of the mask that only this site knows

	step             int
	roster           []Keys
	index, threshold int
	seals            []cipher.AEAD
	held             []*heldShares // of each site that shared
}

// heldShares are what one site keeps for another. Only one of the two is ever given out.
type heldShares struct{ maskKey, seed Share }

// NewClient returns a Client that helps to reveal no sum over fewer sites than quorum.
func NewClient(quorum int) (*Client, error) {
	c := &Client{quorum: quorum}
	var errs [3]error
	c.sealKey, errs[0] = ecdh.X25519().GenerateKey(rand.Reader)
	c.maskKey, errs[1] = ecdh.X25519().GenerateKey(rand.Reader)
	_, errs[2] = rand.Read(c.seed[:])
	return c, errors.Join(errs[:]...)
}

// Keys returns the site's entry in the roster.
func (c *Client) Keys() Keys {
	return Keys{[32]byte(c.sealKey.PublicKey().Bytes()), [32]byte(c.maskKey.PublicKey().Bytes())}
}

// advance allows each step once, so a coordinator cannot obtain both of a site's secrets.
func (c *Client) advance(step int) error {
	if c.step++; c.step != step {
		c.step = -1 << 30
		return errors.New("a step of the sum was asked for out of order, or twice")
	}
	return nil
}

// Share returns a sealed share of the site's secrets for each site of the roster.
func (c *Client) Share(roster []Keys) ([][]byte, error) {
	c.roster, c.index, c.threshold = roster, slices.Index(roster, c.Keys()), Threshold(len(roster), c.quorum)
	if err := errors.Join(c.advance(1), checkRoster(roster, c.threshold)); err != nil {
		return nil, err
	}
	if c.index < 0 {
		return nil, errors.New("the roster leaves this site out")
	}
	keyShares, keyErr := splitSecret(c.maskKey.Bytes(), len(roster), c.threshold)
	seedShares, seedErr := splitSecret(c.seed[:], len(roster), c.threshold)
	if err := errors.Join(keyErr, seedErr); err != nil {
		return nil, err
	}
	sealed := make([][]byte, len(roster))
	for i, other := range roster {
		seal, err := c.sealWith(other)
		if err != nil {
			return nil, err
		}
		c.seals = append(c.seals, seal)
		sealed[i] = seal.Seal(nil, nil, slices.Concat(keyShares[i][:], seedShares[i][:]), address(c.index, i))
	}
	return sealed, nil
}

func checkRoster(roster []Keys, threshold int) error {
	distinct := map[[32]byte]bool{}
	for _, keys := range roster {
		distinct[keys.Seal], distinct[keys.Mask] = true, true
	}
	if len(roster) > MaxSites || len(distinct) != 2*len(roster) {
		return fmt.Errorf("the roster repeats a key, or has over %d sites", MaxSites)
	}
	return enough(len(roster), threshold)
}

func (c *Client) sealWith(other Keys) (cipher.AEAD, error) {
	key, err := agree(c.sealKey, other.Seal, "seal")
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func address(from, to int) []byte { return fmt.Append(nil, from, " to ", to) }

// sealedSize is two shares, a nonce and a tag.
const sealedSize = 2*len(Share{}) + 12 + 16

// Mask returns the values in a form that tells nothing of them. inbox has each
// site's sealed share, and is empty for those that have dropped out.
func (c *Client) Mask(inbox [][]byte, values []float64) ([]byte, error) {
	words, err := encode(values)
	if err := errors.Join(c.advance(2), err); err != nil {
		return nil, err
	}
	masks, err := c.open(inbox)
	if err != nil {
		return nil, err
	}
	apply(words, masks)
	masked := make([]byte, 0, 8*len(words))
	for _, word := range words {
		masked = binary.LittleEndian.AppendUint64(masked, word)
	}
	return masked, nil
}

// open keeps the shares, and returns a mask for each site that sent one.
func (c *Client) open(inbox [][]byte) ([]mask, error) {
	if len(inbox) != len(c.seals) || len(inbox) == 0 || len(inbox[c.index]) == 0 {
		return nil, errInconsistent
	}
	c.held = make([]*heldShares, len(inbox))
	var masks []mask
	for i, sealed := range inbox {
		if len(sealed) == 0 {
			continue
		}
		shares, err := c.seals[i].Open(nil, nil, sealed, address(i, c.index))
		if err != nil || len(sealed) != sealedSize {
			return nil, errInconsistent
		}
		c.held[i] = &heldShares{Share(shares), Share(shares[len(Share{}):])}
		m := mask{key: c.seed}
		if i != c.index {
			m, err = pairMask(c.maskKey, c.index, c.roster[i], i)
		}
		if err != nil {
			return nil, err
		}
		masks = append(masks, m)
	}
	return masks, enough(len(masks), c.threshold)
}

// Unmask returns, for each site, the share that takes its masks off the sum:
// of its own seed if its vector arrived, and of its mask key if not.
func (c *Client) Unmask(survivors []bool) ([]Share, error) {
	if err := c.advance(3); err != nil {
		return nil, err
	}
	if len(survivors) != len(c.held) || len(survivors) == 0 || !survivors[c.index] {
		return nil, errInconsistent
	}
	shares, count := make([]Share, len(survivors)), 0
	for i, held := range c.held {
		switch {
		case held == nil && survivors[i]:
			return nil, errInconsistent
		case survivors[i]:
			shares[i] = held.seed
			count++
		case held != nil:
			shares[i] = held.maskKey
		}
	}
	if err := enough(count, c.threshold); err != nil {
		return nil, err
	}
	return shares, nil
}
