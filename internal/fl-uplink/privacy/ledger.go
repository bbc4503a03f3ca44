package privacy

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/boldbox/boldbox/internal/durable"
)

// ErrSpent refuses a release that the budget has no room for.
var ErrSpent = errors.New("the site's privacy budget is spent")

// A Ledger keeps what a site has spent in a file, across runs and restarts.
type Ledger struct {
	Budget Budget
	Path   string
}

// Spend records one release at that noise, before it is made.
func (l Ledger) Spend(noise float64) error {
	lock := flock.New(l.Path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	used, err := l.used()
	if err != nil {
		return err
	}
	const rounding = 1 + 1e-9 // so that the last of a planned series fits
	if used += 1 / (noise * noise); !(used <= l.Budget.capacity()*rounding) {
		return fmt.Errorf("%w (%v)", ErrSpent, l.Budget)
	}
	return durable.WriteFile(l.Path, fmt.Appendln(nil, used))
}

// Spent returns the ε used so far.
func (l Ledger) Spent() (float64, error) {
	used, err := l.used()
	if used == 0 || err != nil {
		return 0, err
	}
	return Epsilon(1/math.Sqrt(used), 1, l.Budget.Delta), nil
}

// used is the sum of 1/noise² so far. A damaged file never reads as a fresh budget.
func (l Ledger) used() (float64, error) {
	text, err := os.ReadFile(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	used, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil || !(used >= 0) {
		return 0, errors.New("the record of the site's privacy budget is damaged")
	}
	return used, nil
}
