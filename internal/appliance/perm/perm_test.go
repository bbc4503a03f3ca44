package perm

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func TestFormatOwesNothingToWhatWasThere(t *testing.T) {
	fsck := need.Tool(t, "e2fsck")
	disk, err := os.Create(filepath.Join(t.TempDir(), "perm"))
	if err != nil {
		t.Fatal(err)
	}
	defer disk.Close()
	rubbish := bytes.Repeat([]byte{0xa5}, 1<<20)
	for range Size / len(rubbish) {
		if _, err := disk.Write(rubbish); err != nil {
			t.Fatal(err)
		}
	}
	if err := Format(disk, 0); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(fsck, "-fn", disk.Name()).CombinedOutput(); err != nil {
		t.Errorf("%v\n%.2000s", err, out)
	}
}

// damagedFS cannot open anything called "bad".
type damagedFS struct{ files fs.FS }

func (d damagedFS) Open(name string) (fs.File, error) {
	if filepath.Base(name) == "bad" {
		return nil, syscall.EIO
	}
	return d.files.Open(name)
}

func TestWhatCanBeReadIsCarriedOver(t *testing.T) {
	files := fstest.MapFS{"bad/lost": {}, "packs/bad": {}, "packs/good": {Data: []byte("pack")}, "log": {Data: []byte("line")}, Ledger: {Data: []byte("1")}}
	saved, err := rescue(damagedFS{files})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := saved.restore(dir); err != nil {
		t.Fatal(err)
	}
	if got, _ := rescue(os.DirFS(dir)); !reflect.DeepEqual(got, salvage{"packs/good": []byte("pack"), "log": []byte("line"), Ledger: []byte("1")}) {
		t.Errorf("carried over %q", got)
	}
	if err := os.Truncate(filepath.Join(dir, "log"), maxSalvage+1); err != nil {
		t.Fatal(err)
	}
	if _, err := rescue(os.DirFS(dir)); err == nil {
		t.Error("would reformat a partition that it cannot carry over")
	}
}

func TestARepairGivesNoFreshPrivacyBudget(t *testing.T) {
	dir := t.TempDir()
	if err := (salvage{}).restore(dir); err != nil {
		t.Fatal(err)
	}
	ledger := privacy.Ledger{Budget: privacy.Budget{Epsilon: 8, Delta: privacy.DefaultDelta}, Path: filepath.Join(dir, Ledger)}
	if ledger.Spend(100) == nil {
		t.Error("the budget can be spent again, though its record was lost")
	}
}
