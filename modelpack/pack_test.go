package modelpack_test

import (
	"crypto/ed25519"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func public(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

func open(tb testing.TB) (*modelpack.Pack, *simulate.Study) {
	tb.Helper()
	data, key, study := trainertest.Pack(tb)
	pack, err := modelpack.Decode(data, public(key))
	if err != nil {
		tb.Fatal(err)
	}
	return pack, study
}

func TestAPackEncodesToTheBytesItCameFrom(t *testing.T) {
	data, key, _ := trainertest.Pack(t)
	pack, _ := open(t)
	id := pack.ID()
	if again, err := pack.Encode(key); err != nil || !slices.Equal(again, data) {
		t.Errorf("the bytes differ (error %v)", err)
	}
	pack.Name, pack.Serial = "renamed", 9
	if _, err := pack.Encode(key); err != nil || pack.ID() != id {
		t.Errorf("a new name changed the id from %s to %s (error %v)", id, pack.ID(), err)
	}
	pack.Network.Layers[0].Bias[0]++
	if _, err := pack.Encode(key); err != nil || pack.ID() == id {
		t.Errorf("another network kept the id (error %v)", err)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	data, key, _ := trainertest.Pack(t)
	pack, _ := open(t)
	_, stranger, _ := ed25519.GenerateKey(nil)
	foreign, err := pack.Encode(stranger)
	if err != nil {
		t.Fatal(err)
	}
	flipped := slices.Clone(data)
	flipped[len(data)/2] ^= 1
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":          {nil, signed.ErrCut},
		"cut":            {data[:len(data)/2], signed.ErrCut},
		"flipped":        {flipped, signed.ErrDamaged},
		"lengthened":     {append(slices.Clone(data), '\n'), signed.ErrDamaged},
		"no signature":   {data[:len(data)-96], signed.ErrUnsigned},
		"zero signature": {slices.Concat(data[:len(data)-64], make([]byte, 64)), signed.ErrUnsigned},
		"foreign":        {foreign, signed.ErrForeign},
		"a table":        {[]byte("subject,label\n1,autism\n"), signed.ErrOtherKind},
		"another kind":   {signed.Format{Kind: "other", Version: 1}.Seal(nil, key), signed.ErrOtherKind},
		"a later format": {signed.Format{Kind: "pack", Version: 99}.Seal(nil, key), signed.ErrVersion},
	} {
		if _, err := modelpack.Decode(c.data, public(key)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestNoChangedByteGoesUnnoticed(t *testing.T) {
	data, key, _ := trainertest.Pack(t)
	rapid.Check(t, func(t *rapid.T) {
		changed := slices.Clone(data)
		at := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(0, len(data)-1), rapid.IntRange(len(data)-100, len(data)-1)).Draw(t, "at")
		changed[at] ^= rapid.ByteRange(1, 255).Draw(t, "bits")
		if _, err := modelpack.Decode(changed, public(key)); err == nil {
			t.Fatal("the pack opened")
		}
	})
}

func TestAnUnsoundPackIsNotSigned(t *testing.T) {
	_, key, _ := trainertest.Pack(t)
	for name, spoil := range map[string]func(*modelpack.Pack){
		"no recipe":    func(p *modelpack.Pack) { p.Recipe = nil },
		"short centre": func(p *modelpack.Pack) { p.Network.Centre = p.Network.Centre[1:] },
		"weight -128":  func(p *modelpack.Pack) { p.Network.Layers[0].Weights[0] = -128 },
		"NaN slope":    func(p *modelpack.Pack) { p.Calibration.Slope = math.NaN() },
		"other atlas":  func(p *modelpack.Pack) { p.Atlas = connectome.NumberedAtlas("other", 41, nil) },
	} {
		pack, _ := open(t)
		spoil(pack)
		if _, err := pack.Encode(key); err == nil {
			t.Errorf("%s: the pack was signed", name)
		}
	}
}

// FuzzDecode signs what it is given, to reach the code behind the signature.
func FuzzDecode(f *testing.F) {
	data, key, study := trainertest.Pack(f)
	format := signed.Format{Kind: "pack", Version: modelpack.FormatVersion}
	payload, _, err := format.Open(data, public(key))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(payload)
	f.Add(data[:200])
	f.Fuzz(func(t *testing.T, input []byte) {
		if _, err := modelpack.Decode(input); err == nil {
			t.Fatal("a pack opened with no key trusted")
		}
		if pack, err := modelpack.Decode(format.Seal(input, key), public(key)); err == nil {
			if result, _ := pack.NewScorer().Score(study.Scan(0)); math.IsNaN(result.Probability) {
				t.Fatal("the probability is NaN")
			}
		}
	})
}

func TestAResultDoesNotDependOnOtherScans(t *testing.T) {
	pack, study := open(t)
	shared, right := pack.NewScorer(), 0
	for i := 200; i < 260; i++ {
		among, err := shared.Score(study.Scan(i))
		if err != nil {
			t.Fatal(err)
		}
		if alone, _ := pack.NewScorer().Score(study.Scan(i)); alone.Outputs != among.Outputs {
			t.Errorf("scan %d: %v alone and %v among others", i, alone.Outputs, among.Outputs)
		}
		if (among.Probability > 0.5) == study.Subject(i).Case {
			right++
		}
	}
	if right < 45 {
		t.Errorf("right for %d of 60 new subjects", right)
	}
}

func TestScoringAllocatesNothing(t *testing.T) {
	pack, study := open(t)
	scorer, scan := pack.NewScorer(), study.Scan(200)
	if allocations := testing.AllocsPerRun(20, func() { _, _ = scorer.Score(scan) }); allocations != 0 {
		t.Errorf("%v allocations a scan", allocations)
	}
}

func TestAVectorScoresAsItsScan(t *testing.T) {
	pack, study := open(t)
	scorer := pack.NewScorer()
	want, _ := scorer.Score(study.Scan(200))
	features, err := scorer.Features(study.Scan(200))
	if err != nil {
		t.Fatal(err)
	}
	vector := &connectome.Scan{Kind: connectome.Vector, Regions: pack.Recipe.Regions, Fingerprint: pack.Recipe.Fingerprint()}
	for _, value := range features {
		vector.Values = append(vector.Values, float64(value))
	}
	if got, err := scorer.Score(vector); err != nil || got.Outputs != want.Outputs {
		t.Errorf("got %v (error %v), want %v", got.Outputs, err, want.Outputs)
	}
	vector.Fingerprint = "0123456789ab"
	if _, err := scorer.Score(vector); err == nil || !strings.Contains(err.Error(), "another pack") {
		t.Errorf("another recipe's vector: %v", err)
	}
}

func TestEmptyRegionsAreNamed(t *testing.T) {
	pack, study := open(t)
	scan := study.Scan(200)
	for row := range scan.TimePoints {
		scan.Values[row*scan.Regions+4] = 0
	}
	result, err := pack.NewScorer().Score(scan)
	if want := "no signal in 1 of 40 regions (5)"; err != nil || pack.Note(result) != want {
		t.Errorf("got %q (error %v), want %q", pack.Note(result), err, want)
	}
}
