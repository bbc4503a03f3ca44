package privacy_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func TestEpsilonAgreesWithDPAccounting(t *testing.T) {
	python := need.Python(t, "dp_accounting")
	cases := []struct {
		noise    float64
		releases int
		delta    float64
	}{{1, 1, 1e-5}, {0.7, 1, 1e-6}, {2, 11, 1e-5}, {6.6, 11, 1e-5}, {30, 1000, 1e-8}}
	args := []string{filepath.Join("testdata", "accountant.py")}
	for _, c := range cases {
		args = append(args, fmt.Sprint(c.noise, ",", c.releases, ",", c.delta))
	}
	out, err := exec.CommandContext(t.Context(), python, args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	answers := strings.Fields(string(out))
	for i, c := range cases {
		want, _ := strconv.ParseFloat(answers[i], 64)
		if got := privacy.Epsilon(c.noise, c.releases, c.delta); math.Abs(got-want) > 1e-3*want {
			t.Errorf("%+v: ε is %v, and dp-accounting gives %v", c, got, want)
		}
	}
}

func TestNoiseSpendsExactlyTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := privacy.Budget{Epsilon: rapid.Float64Range(0.05, 50).Draw(t, "ε"), Delta: rapid.Float64Range(1e-9, 1e-3).Draw(t, "δ")}
		releases := rapid.IntRange(1, 500).Draw(t, "releases")
		if got := privacy.Epsilon(budget.Noise(releases), releases, budget.Delta); math.Abs(got-budget.Epsilon) > 1e-6 {
			t.Fatalf("it spends %v", got)
		}
	})
}

func TestNoiseHasItsDeviationAndNeverRepeats(t *testing.T) {
	first, second := make([]float64, 100_000), make([]float64, 100_000)
	privacy.AddNoise(first, 3)
	privacy.AddNoise(second, 3)
	if deviation := stat.StdDev(first, nil); math.Abs(deviation-3) > 0.06 || first[0] == second[0] {
		t.Errorf("the deviation is %v, and the draws begin %v and %v", deviation, first[0], second[0])
	}
}

func TestALedgerStopsAtItsBudget(t *testing.T) {
	ledger := privacy.Ledger{Budget: privacy.Budget{Epsilon: 2, Delta: 1e-5}, Path: filepath.Join(t.TempDir(), "spent")}
	noise := ledger.Budget.Noise(7)
	for release := range 7 {
		if err := ledger.Spend(noise); err != nil {
			t.Fatalf("release %d: %v", release+1, err)
		}
	}
	if spent, err := ledger.Spent(); err != nil || math.Abs(spent-2) > 1e-6 {
		t.Errorf("spent %v (error %v)", spent, err)
	}
	for _, noise := range []float64{noise, 0, math.NaN()} {
		if err := ledger.Spend(noise); !errors.Is(err, privacy.ErrSpent) {
			t.Errorf("one more at %v: %v", noise, err)
		}
	}
	if err := os.WriteFile(ledger.Path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := ledger.Spend(1e6); err == nil {
		t.Error("an emptied file gave a fresh budget")
	}
}
