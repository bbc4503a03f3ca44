package stick

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
)

func TestWatchFollowsAFolder(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		events := Watch(t.Context(), Folder(dir))
		if e := <-events; e.Stick == nil {
			t.Fatalf("a folder that is there at the start gave %v", e)
		}
		if err := os.Remove(dir); err != nil {
			t.Fatal(err)
		}
		if e := <-events; e.Stick != nil {
			t.Fatalf("removal gave %v", e)
		}
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if e := <-events; e.Stick == nil {
			t.Fatalf("putting it back gave %v", e)
		}
	})
}

func TestNoLinkLeadsOffAVolume(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	volumes, err := Folder(dir).Mount()
	if err != nil {
		t.Fatal(err)
	}
	defer volumes[0].Close()
	if err := volumes[0].Root.WriteFile("link/file", nil, 0o600); err == nil {
		t.Error("wrote through a link that leaves the volume")
	}
}
