package secagg

import (
	"crypto/ecdh"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Server is the coordinator's part in one sum. It keeps a single running
// vector, however many sites there are. Sites are known by their place in the
// roster. It is not safe for concurrent use.
type Server struct {
	roster    []Keys
	threshold int
	phase     phase

	sealed     map[int][][]byte
	sum        []uint64
	survivors  []bool
	unmaskings map[int][]Share
}

type phase int

const (
	sharing phase = iota
	masking
	unmasking
	finished
)

// ErrStale refuses a message that comes late, twice, or from a site that has dropped out.
var ErrStale = errors.New("the message is late, or has been had already")

// NewServer starts a sum of vectors of that length. quorum is the clients' own.
func NewServer(roster []Keys, quorum, length int) (*Server, error) {
	s := &Server{
		roster: roster, threshold: Threshold(len(roster), quorum),
		sealed: map[int][][]byte{}, sum: make([]uint64, length+1), survivors: make([]bool, len(roster)), unmaskings: map[int][]Share{},
	}
	return s, checkRoster(roster, s.threshold)
}

// AddShares takes what a site's [Client.Share] returned.
func (s *Server) AddShares(site int, sealed [][]byte) error {
	if s.phase != sharing || s.sealed[site] != nil {
		return ErrStale
	}
	if len(sealed) != len(s.roster) || slices.ContainsFunc(sealed, func(share []byte) bool { return len(share) != sealedSize }) {
		return errors.New("its shares have the wrong shape")
	}
	s.sealed[site] = sealed
	return nil
}

// Inbox ends the sharing, and returns the shares that were sent to a site.
func (s *Server) Inbox(site int) ([][]byte, error) {
	s.phase = max(s.phase, masking)
	inbox := make([][]byte, len(s.roster))
	for sender, sealed := range s.sealed {
		inbox[sender] = sealed[site]
	}
	return inbox, enough(len(s.sealed), s.threshold)
}

// AddMasked takes what a site's [Client.Mask] returned, and does not keep it.
func (s *Server) AddMasked(site int, masked []byte) error {
	if s.phase != masking || s.sealed[site] == nil || s.survivors[site] {
		return ErrStale
	}
	if len(masked) != 8*len(s.sum) {
		return fmt.Errorf("its vector has the wrong shape: %d bytes, not %d", len(masked), 8*len(s.sum))
	}
	addWords(s.sum, masked, false)
	s.survivors[site] = true
	return nil
}

// Survivors ends the masking, and says whose vectors are in the sum.
func (s *Server) Survivors() ([]bool, error) {
	s.phase = max(s.phase, unmasking)
	return slices.Clone(s.survivors), enough(s.summed(), s.threshold)
}

func (s *Server) summed() (count int) {
	for _, survived := range s.survivors {
		if survived {
			count++
		}
	}
	return count
}

// AddUnmasking takes what a site's [Client.Unmask] returned.
func (s *Server) AddUnmasking(site int, shares []Share) error {
	if s.phase != unmasking || !s.survivors[site] || s.unmaskings[site] != nil {
		return ErrStale
	}
	if len(shares) != len(s.roster) {
		return errors.New("its shares have the wrong shape")
	}
	s.unmaskings[site] = shares
	return nil
}

// Sum returns the survivors' sum. It can be called once.
func (s *Server) Sum() ([]float64, error) {
	if s.phase != unmasking {
		return nil, ErrStale
	}
	s.phase = finished
	if err := enough(len(s.unmaskings), s.threshold); err != nil {
		return nil, err
	}
	masks, err := s.leftOverMasks()
	if err != nil {
		return nil, err
	}
	apply(s.sum, masks)
	sum := make([]float64, len(s.sum)-1)
	if s.sum[len(sum)] != uint64(s.summed()) {
		return nil, errInconsistent
	}
	for i := range sum {
		sum[i] = float64(int64(s.sum[i])) * Resolution
	}
	return sum, nil
}

// leftOverMasks undoes each survivor's own mask, and stands in for each site that dropped out.
func (s *Server) leftOverMasks() ([]mask, error) {
	holders := slices.Sorted(maps.Keys(s.unmaskings))[:s.threshold]
	weights, shares := lagrange(holders), make([]Share, len(holders))
	var masks []mask
	for site := range s.sealed {
		for i, holder := range holders {
			shares[i] = s.unmaskings[holder][site]
		}
		secret, err := joinShares(shares, weights)
		if err != nil {
			return nil, err
		}
		if masks, err = s.appendMasks(masks, site, secret); err != nil {
			return nil, err
		}
	}
	return masks, nil
}

func (s *Server) appendMasks(masks []mask, site int, secret []byte) ([]mask, error) {
	if s.survivors[site] {
		return append(masks, mask{key: [32]byte(secret), subtract: true}), nil
	}
	key, err := ecdh.X25519().NewPrivateKey(secret)
	if err != nil {
		return nil, err
	}
	for other, survived := range s.survivors {
		if survived {
			pair, err := pairMask(key, site, s.roster[other], other)
			if err != nil {
				return nil, err
			}
			masks = append(masks, pair)
		}
	}
	return masks, nil
}
