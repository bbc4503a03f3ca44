package modelpack

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome/scanfile"
)

// openGolden opens a pack of format 1, trained on simulated data. Never make it
// again: it stands for the packs that clinics already have.
func openGolden(t *testing.T) *Pack {
	t.Helper()
	owner := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	pack, err := Open("testdata/format1.golden", owner.Public().(ed25519.PublicKey))
	if err != nil {
		t.Fatal(err)
	}
	return pack
}

func TestTheGoldenPackScoresAsRecorded(t *testing.T) {
	pack := openGolden(t)
	if err := pack.SelfTest(); err != nil || pack.ID() != "67ea7894e494" || !pack.Cohort.Simulated {
		t.Errorf("pack %s: %v", pack.ID(), err)
	}
	if calls := pack.Record.Calls.All(); pack.Cohort.Cases == 0 || calls.Cases != pack.Cohort.Cases || calls.Total() != pack.Cohort.Subjects {
		t.Errorf("the cohort is %+v, and its calls %+v", pack.Cohort, pack.Record.Calls)
	}
	file, err := os.Open("testdata/simulated.1D")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var got Result
	for scan, err := range (&scanfile.Reader{Atlas: pack.Atlas}).Read(file) {
		if err == nil {
			got, err = pack.NewScorer().Score(scan)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	// A feature on the edge of an int8 step may fall either way on another processor.
	if math.Abs(got.Probability-0.7176) > 0.005 || pack.Target.Label(got.Call) != "closer to autism group" {
		t.Errorf("got %+v", got)
	}
}

func TestTheSelfTestNoticesEachStage(t *testing.T) {
	for want, spoil := range map[string]func(*Pack){
		"outputs":         func(p *Pack) { p.Network.Layers[len(p.Network.Layers)-1].Bias[0]++ },
		"probabilities":   func(p *Pack) { p.Calibration.Intercept += 1e-3 },
		"features":        func(p *Pack) { p.Recipe.Shrinkage += 0.01 },
		"no test vectors": func(p *Pack) { p.test = selfTest{} },
		"empty":           func(p *Pack) { p.test.Levels[0] = nil },
	} {
		pack := openGolden(t)
		spoil(pack)
		if err := pack.SelfTest(); !errors.Is(err, ErrSelfTest) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A renamed field would still compile, and old packs would open with it empty.
func TestEveryStoredKeyIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/pack-format.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(reflect.Type)
	check = func(stored reflect.Type) {
		switch stored.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			check(stored.Elem())
		case reflect.Struct:
			for field := range stored.Fields() {
				if !field.IsExported() {
					continue
				}
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if !strings.Contains(string(manual), "`"+cmp.Or(key, field.Name)+"`") {
					t.Errorf("the manual lacks %v.%s", stored, field.Name)
				}
				check(field.Type)
			}
		}
	}
	check(reflect.TypeFor[contents]())
}
