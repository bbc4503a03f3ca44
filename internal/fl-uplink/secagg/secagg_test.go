package secagg

import (
	"encoding/hex"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"
	"pgregory.net/rapid"
)

// A testSum runs one sum in which site i stays for stays[i] of the three steps.
type testSum struct {
	clients []*Client
	server  *Server
	masked  [][]byte
	tamper  func([]Share)
}

func (r *testSum) run(values [][]float64, stays []int) ([]float64, error) {
	var roster []Keys
	for range values {
		client, err := NewClient(0)
		if err != nil {
			return nil, err
		}
		r.clients, roster = append(r.clients, client), append(roster, client.Keys())
	}
	var err error
	if r.server, err = NewServer(roster, 0, len(values[0])); err != nil {
		return nil, err
	}
	r.masked = make([][]byte, len(values))
	for step, take := range []func(int, *Client) error{
		func(i int, c *Client) error {
			sealed, err := c.Share(roster)
			return errors.Join(err, r.server.AddShares(i, sealed))
		},
		func(i int, c *Client) error {
			inbox, _ := r.server.Inbox(i) // the clients must refuse by themselves
			r.masked[i], err = c.Mask(inbox, values[i])
			return errors.Join(err, r.server.AddMasked(i, r.masked[i]))
		},
		func(i int, c *Client) error {
			survivors, _ := r.server.Survivors()
			shares, err := c.Unmask(survivors)
			if r.tamper != nil && i == 0 {
				r.tamper(shares)
			}
			return errors.Join(err, r.server.AddUnmasking(i, shares))
		},
	} {
		for i, client := range r.clients {
			if stays[i] > step {
				if err := take(i, client); err != nil {
					return nil, err
				}
			}
		}
	}
	_, _ = r.server.Survivors()
	return r.server.Sum()
}

// A Pi's masks must cancel a PC's. The start of the stream is from RFC 8439, appendix A.1, vector 2.
func TestEveryProcessorMakesTheSameMask(t *testing.T) {
	plain, sealed := make([]byte, 8*pieceWords), make([]byte, 8*pieceWords, 8*pieceWords+chacha20poly1305.Overhead)
	plainStream(plain, &[32]byte{}, &nonce{})
	if got := hex.EncodeToString(plain[:16]); got != "9f07e7be5551387a98ba977c732d080d" {
		t.Errorf("the stream begins %s", got)
	}
	for _, size := range []int{8, 200, len(plain)} {
		plainStream(plain[:size], &[32]byte{1}, &nonce{2})
		sealedStream(sealed[:size], &[32]byte{1}, &nonce{2})
		if !slices.Equal(plain[:size], sealed[:size]) {
			t.Errorf("streams of %d bytes differ", size)
		}
	}
}

func TestNoPartOfAMaskRepeats(t *testing.T) {
	words := make([]uint64, 3*pieceWords+1)
	apply(words, []mask{{}})
	if distinct := slices.Compact(slices.Sorted(slices.Values(words))); len(distinct) != len(words) {
		t.Errorf("%d words have %d values", len(words), len(distinct))
	}
}

func TestTheSecureSumIsThePlainSumWhoeverDropsOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stays := rapid.SliceOfN(rapid.SampledFrom([]int{3, 3, 3, 3, 3, 2, 1, 0}), 1, 9).Draw(t, "stays")
		length, random := rapid.SampledFrom([]int{1, 7, 2047, 2048, 5000}).Draw(t, "length"), rand.New(rand.NewPCG(1, 1))
		values, want, finishers := make([][]float64, len(stays)), make([]float64, length), 0
		for i, stay := range stays {
			for j := range length {
				values[i] = append(values[i], math.Round(1000*random.NormFloat64()/Resolution)*Resolution)
				if stay >= 2 {
					want[j] += values[i][j]
				}
			}
			finishers += stay / 3
		}
		got, err := new(testSum).run(values, stays)
		if finishers < max(3, len(stays)/2+1) {
			if !errors.Is(err, ErrTooFew) {
				t.Fatalf("%d of %d finished, and the error is %v", finishers, len(stays), err)
			}
		} else if err != nil || !slices.Equal(got, want) {
			t.Fatalf("the sums differ (error %v)", err)
		}
	})
}

var allStay = []int{3, 3, 3, 3}

func four(value float64) [][]float64 { return slices.Repeat([][]float64{{value, -value}}, 4) }

func TestNothingOverflowsSilently(t *testing.T) {
	if MaxSites*MaxValue/Resolution > math.MaxInt64 {
		t.Error("the limits allow an overflow")
	}
	if got, err := new(testSum).run(four(MaxValue), allStay); err != nil || !slices.Equal(got, []float64{4 * MaxValue, -4 * MaxValue}) {
		t.Errorf("got %v (error %v)", got, err)
	}
	for _, value := range []float64{MaxValue + 1, math.Inf(1), math.NaN()} {
		if _, err := new(testSum).run(four(value), allStay); err == nil {
			t.Errorf("%v was summed", value)
		}
	}
}

func TestAWrongShareVoidsTheSum(t *testing.T) {
	r := testSum{tamper: func(shares []Share) { shares[2][20]++ }}
	if got, err := r.run(four(1), allStay); !errors.Is(err, errInconsistent) {
		t.Errorf("got %v (error %v)", got, err)
	}
}

func TestASiteGivesUpOnlyOneSecretOfEach(t *testing.T) {
	var r testSum
	if _, err := r.run(four(1), allStay); err != nil {
		t.Fatal(err)
	}
	if _, err := r.clients[0].Unmask([]bool{true, true, true, false}); err == nil {
		t.Error("it gave the mask key of a site whose seed it had given")
	}
	if err := r.server.AddMasked(0, r.masked[0]); !errors.Is(err, ErrStale) {
		t.Errorf("a replayed vector: %v", err)
	}
	if slices.Equal(r.masked[0], r.masked[1]) {
		t.Error("equal values look equal when masked")
	}
}

func TestThePrimeIsPrime(t *testing.T) {
	if !prime.ProbablyPrime(20) {
		t.Error("it is not")
	}
}
