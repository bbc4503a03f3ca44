package image

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func smallCard(site string) Card {
	return Card{
		Kit:      &Kit{Boot: map[string][]byte{"vmlinuz": []byte("kernel")}, Init: []byte("init"), Appliance: []byte("appliance")},
		Settings: settings.Settings{Site: site, Owner: make([]byte, 32), Sensor: settings.DefaultSensor},
		Packs:    [][]byte{[]byte("first"), []byte("second")},
	}
}

func save(t *testing.T, c Card, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, c.Save(t.Context(), path))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, tool string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), need.Tool(t, tool), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, out)
	}
	return string(out)
}

// head returns a partition's first mebibyte, which is all that smallCard fills but for cmdline.txt.
func head(t *testing.T, path string, p partition) []byte {
	t.Helper()
	f, err := os.Open(path)
	must(t, err)
	defer f.Close()
	data := make([]byte, mib)
	_, err = f.ReadAt(data, p.start)
	must(t, err)
	return data
}

func TestOtherProgramsAcceptTheCard(t *testing.T) {
	card := smallCard("Leeds")
	path := save(t, card, "card.img")
	bootImage := filepath.Join(t.TempDir(), "boot")
	run(t, "dd", "if="+path, "of="+bootImage, "bs=1048576", "conv=sparse", fmt.Sprint("skip=", boot.start/mib), fmt.Sprint("count=", boot.size/mib))

	t.Run("partitions", func(t *testing.T) {
		var disk struct {
			PartitionTable struct {
				ID         string
				Partitions []struct {
					Start, Size int
					Type        string
					Bootable    bool
				}
			}
		}
		must(t, json.Unmarshal([]byte(run(t, "sfdisk", "--json", path)), &disk))
		const want = "[{8192 212992 c true} {221184 1015808 83 false} {1236992 1024000 83 false} {2260992 1048576 83 false}]"
		if got := fmt.Sprint(disk.PartitionTable.Partitions); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		root := "root=PARTUUID=" + strings.TrimPrefix(disk.PartitionTable.ID, "0x") + "-02 "
		if line := run(t, "mtype", "-i", bootImage, "::cmdline.txt"); !strings.HasPrefix(line, root) {
			t.Errorf("cmdline.txt lacks %s: %s", root, line)
		}
	})
	t.Run("boot", func(t *testing.T) {
		run(t, "fsck.vfat", "-n", bootImage)
		dir := t.TempDir()
		run(t, "mcopy", "-s", "-i", bootImage, "::*", dir)
		got, packs, err := settings.Load(os.DirFS(filepath.Join(dir, settings.Folder)))
		if err != nil || !reflect.DeepEqual(got, card.Settings) || !reflect.DeepEqual(packs, card.Packs) {
			t.Errorf("the device would load %+v, %q, %v", got, packs, err)
		}
	})
	t.Run("root", func(t *testing.T) {
		offset := fmt.Sprint(rootA.start)
		if got := run(t, "unsquashfs", "-o", offset, "-cat", path, "gokrazy/init", "user/boldbox"); got != "initappliance" {
			t.Errorf("the programs are %q", got)
		}
		if list := run(t, "unsquashfs", "-o", offset, "-l", path); strings.Contains(list, "gokr-pw") {
			t.Error("a password file would open gokrazy's web interface")
		}
	})
	t.Run("perm", func(t *testing.T) {
		run(t, "e2fsck", "-f", "-n", fmt.Sprint(path, "?offset=", perm.start))
	})
	t.Run("sparse", func(t *testing.T) {
		var kib int
		_, err := fmt.Sscan(run(t, "du", "-k", path), &kib)
		if err != nil || kib > 8<<10 {
			t.Errorf("the file takes %d KiB: %v", kib, err)
		}
	})
}

// Keeping an update rewrites cmdline.txt, and a card rewrites whole flash pages.
func TestCommandLineHasARegionToItselfEvenOnAFullCard(t *testing.T) {
	const region, room = 4 * mib, 100*mib - 160<<10
	card := smallCard("Leeds")
	filling := bytes.Repeat([]byte{1}, room+64<<10)
	card.Packs = [][]byte{filling}
	if _, err := card.bootFS(1); err == nil {
		t.Error("packs may reach into the region")
	}
	card.Packs = [][]byte{filling[:room]}
	parts, err := card.bootFS(1)
	must(t, err)
	found := false
	for offset, data := range parts {
		start := boot.start + offset
		if bytes.Equal(data, commandLine(1)) {
			found = start == rootA.start-region && start%region == 0
		} else if start+int64(len(data)) > rootA.start-region {
			t.Errorf("%d bytes at %d reach into the region", len(data), start)
		}
	}
	if !found {
		t.Error("cmdline.txt does not begin the boot partition's last region")
	}
}

func TestSitesShareTheRootButNotTheDiskSignature(t *testing.T) {
	a, b := save(t, smallCard("Leeds"), "a.img"), save(t, smallCard("York"), "b.img")
	if !bytes.Equal(head(t, a, rootA), head(t, b, rootA)) {
		t.Error("the root file systems differ")
	}
	if bytes.Equal(head(t, a, partition{}), head(t, b, partition{})) {
		t.Error("the partition tables are the same")
	}
}

func TestCompressedImagesUnpack(t *testing.T) {
	// Noise, holes, a write across two pieces, a whole piece of noise, and a short last piece.
	disk := make([]byte, 8*pieceSize+1001)
	random := rand.NewChaCha8([32]byte{})
	_, _ = random.Read(disk[:200_000])
	_, _ = random.Read(disk[3*pieceSize-10:][:20])
	_, _ = random.Read(disk[7*pieceSize:])
	file, err := os.Create(filepath.Join(t.TempDir(), "disk"))
	must(t, err)
	defer file.Close()
	must(t, file.Truncate(int64(len(disk))))
	source := newSparseFile(file)
	_, err = source.WriteAt(disk[100:], 100)
	must(t, err)
	clear(disk[:100])
	for extension, tool := range map[string]string{".gz": "gzip", ".xz": "xz"} {
		t.Run(tool, func(t *testing.T) {
			var packed bytes.Buffer
			must(t, compressions[extension].write(t.Context(), &packed, source, int64(len(disk)), nil))
			unpack := exec.CommandContext(t.Context(), need.Tool(t, tool), "-d")
			unpack.Stdin, unpack.Stderr = &packed, t.Output()
			if got, err := unpack.Output(); err != nil || !bytes.Equal(got, disk) {
				t.Errorf("unpacked %d bytes of %d: %v", len(got), len(disk), err)
			}
		})
	}
}

func TestSaveReplacesOnlyAnImage(t *testing.T) {
	for _, name := range []string{"card.img", "card.img.gz", "CARD.IMG.XZ"} {
		path := save(t, smallCard("Leeds"), name)
		if info, err := os.Stat(path); err != nil || (info.Size() == cardSize) != (name == "card.img") {
			t.Errorf("%s has the wrong size: %v", name, err)
		}
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("others may read %s: %v", name, err)
		}
		must(t, CheckTarget(path))
		must(t, os.WriteFile(path, []byte("a thesis"), 0o600))
		err := smallCard("York").Save(t.Context(), path)
		if text, _ := os.ReadFile(path); err == nil || string(text) != "a thesis" {
			t.Errorf("%s was overwritten: %v", name, err)
		}
	}
}

func TestUnfitTargetsAreRefused(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe") // stands for any special file
	run(t, "mkfifo", pipe)
	for path, cause := range map[string]string{
		dir:                            "is a folder",
		pipe:                           "is a device",
		filepath.Join(dir, "card.zip"): "ends in .img",
	} {
		if err := CheckTarget(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: want %q, got %v", path, cause, err)
		}
	}
}

func TestAFailedSaveLeavesTheEarlierImageAlone(t *testing.T) {
	path := save(t, smallCard("Leeds"), "card.img")
	before := head(t, path, boot)

	full := smallCard("York")
	full.Packs = [][]byte{make([]byte, boot.size)}
	if err := full.Save(t.Context(), path); err == nil || !strings.Contains(err.Error(), "the packs take 105 MiB") {
		t.Errorf("packs that do not fit: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := smallCard("York").Save(ctx, path); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: got %v", err)
	}

	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || !bytes.Equal(head(t, path, boot), before) {
		t.Errorf("the folder changed: %v", entries)
	}
}
