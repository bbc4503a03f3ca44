package appliance

import (
	"crypto/ed25519"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/appliance/internal/maintenance"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/sticktest"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
)

// withStore gives a configuration a store, and returns a pack that is newer than its own.
func withStore(t *testing.T, c *Config) (newer []byte, id string) {
	signed, owner, _ := trainertest.Pack(t)
	public := owner.Public().(ed25519.PublicKey)
	c.Store = packstore.Open(packstore.Folder(t.TempDir()), c.Packs, public)
	pack := must(modelpack.Decode(signed, public))
	pack.Serial++
	pack.Calibration.Intercept++
	newer = must(pack.Encode(owner))
	return newer, pack.ID()
}

func TestAPackScoresTheStickThatBroughtIt(t *testing.T) {
	c, dir := fixture(t)
	newer, id := withStore(t, &c)
	extras := sticktest.With(t, map[string]string{
		"ward/patient.PACK": string(newer), "patient-cut.pack": string(newer[:999]),
		"._patient.pack": "a twin from macOS", "$RECYCLE.BIN/old.pack": "deleted", "a/b/c/deep.pack": "out of reach",
	})
	if err := os.CopyFS(string(dir), os.DirFS(extras)); err != nil {
		t.Fatal(err)
	}
	var logged strings.Builder
	c.Log, c.PeakMemory = log.New(&logged, "", 0), func() int64 { return 5 << 20 }
	first := must(RunOnce(t.Context(), c))
	if n := first.Notices(); len(n) != 2 || !strings.Contains(n[0].Detail, "cut short") || n[1].Health != display.Healthy || first.Rows[0].Pack.ID() != id {
		t.Errorf("scored with %s, and said %+v", first.Rows[0].Pack.ID(), n)
	}
	if again := must(RunOnce(t.Context(), c)); len(again.Notices()) != 1 {
		t.Errorf("the same pack again is not quiet: %+v", again.Notices())
	}
	for _, want := range []string{"installing pack\npack refused: cut short\n", "pack installed " + id, "\nsaving\n", "ready, packs " + id, "peak memory 5 MiB"} {
		if text := logged.String(); !strings.Contains(text, want) || strings.Contains(text, "patient") || strings.Contains(text, "999") {
			t.Errorf("want %q and nothing from the stick in:\n%s", want, text)
		}
	}
}

func TestAStickWithOnlyAPackRevivesADeviceWithNone(t *testing.T) {
	var c Config
	newer, _ := withStore(t, &c)
	c.Sticks = stick.Folder(sticktest.With(t, map[string]string{"new.pack": string(newer)}))
	for _, want := range []string{"Pack installed", "Pack already installed"} {
		if n := must(RunOnce(t.Context(), c)).Notices(); len(n) != 1 || n[0].Title != want {
			t.Errorf("said %+v, want %q", n, want)
		}
	}
}

func TestTooManyPacksAreRefusedUnread(t *testing.T) {
	var c Config
	newer, _ := withStore(t, &c)
	files := map[string]string{}
	for i := range 17 {
		files[fmt.Sprint(i, ".pack")] = string(newer)
	}
	c.Sticks = stick.Folder(sticktest.With(t, files))
	o, err := RunOnce(t.Context(), c)
	if err == nil || len(c.Store.Packs()) > 0 || len(o.Notices()) != 1 || o.Notices()[0].Detail != "The stick holds 17 packs, and the limit is 16." {
		t.Errorf("said %+v, error %v", o.Notices(), err)
	}
}

func TestTheLogGoesOnlyWhereAskedAndOverwritesNothing(t *testing.T) {
	for mine, want := range map[string]string{
		"BOLDBOX-LOG/Boldbox-Log-0001.log":         "BOLDBOX-LOG/boldbox-log-0002.log",
		"boldbox-log/boldbox-log-0001.log.partial": "boldbox-log/boldbox-log-0002.log",
		"boldbox-log":     "boldbox-log-0001.log",
		"boldbox-log.txt": "boldbox-log-0001.log",
		"notes":           "",
	} {
		dir := sticktest.With(t, map[string]string{mine: "mine"})
		_, err := RunOnce(t.Context(), Config{Sticks: stick.Folder(dir), Maintenance: []maintenance.Task{maintenance.ExportLog(func() []byte { return []byte("log") })}})
		files := sticktest.Files(t, dir)
		if asked := want != ""; files[mine] != "mine" || asked != (err == nil) || asked != (files[want] == "log") || asked != (len(files) == 2) {
			t.Errorf("%s: the stick holds %q, error %v", mine, files, err)
		}
	}
}
