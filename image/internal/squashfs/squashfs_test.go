package squashfs_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/image/internal/squashfs"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func TestUnsquashfsRestoresTheTree(t *testing.T) {
	unsquashfs := need.Tool(t, "unsquashfs")
	tree := fstest.MapFS{
		"empty":  {Mode: fs.ModeDir | 0o700},
		"a/link": {Mode: fs.ModeSymlink | 0o777, Data: []byte("/nowhere")},
	}
	for _, dir := range []string{".", "a", "a/b"} {
		tree[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
	}
	// Sizes around a block, which compress and which do not.
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, 1<<17 - 1, 1 << 17, 1<<17 + 1, 3 << 17} {
		noise := make([]byte, size)
		_, _ = random.Read(noise)
		tree[fmt.Sprint("noise", size)] = &fstest.MapFile{Data: noise, Mode: 0o755}
		tree[fmt.Sprint("a/zeros", size)] = &fstest.MapFile{Data: make([]byte, size), Mode: 0o644}
	}
	// Enough files for both tables to run over several blocks.
	for i := range 700 {
		tree[fmt.Sprint("a/b/", i)] = &fstest.MapFile{Data: fmt.Append(nil, i), Mode: 0o600}
	}

	data, err := squashfs.Format(tree)
	if err != nil {
		t.Fatal(err)
	}
	disk, dir := filepath.Join(t.TempDir(), "disk"), filepath.Join(t.TempDir(), "tree")
	if err := os.WriteFile(disk, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(unsquashfs, "-d", dir, disk).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	restored := os.DirFS(dir)
	for name, want := range tree {
		if info, err := fs.Lstat(restored, name); err != nil || info.Mode() != want.Mode {
			t.Errorf("%s: want mode %v, got %v, %v", name, want.Mode, info, err)
		}
		if got, _ := fs.ReadFile(restored, name); want.Mode.IsRegular() && !bytes.Equal(got, want.Data) {
			t.Errorf("%s differs", name)
		}
	}
	if target, err := fs.ReadLink(restored, "a/link"); target != "/nowhere" {
		t.Errorf("the link leads to %q, %v", target, err)
	}
	if again, err := squashfs.Format(restored); !bytes.Equal(again, data) {
		t.Errorf("the restored tree gives other bytes: %v", err)
	}
}
