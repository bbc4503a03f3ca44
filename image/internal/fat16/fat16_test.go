package fat16_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/image/internal/fat16"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

var volume = fat16.Volume{Size: 16 << 20, Label: "TEST", ID: 1}

func TestOtherProgramsReadTheFiles(t *testing.T) {
	fsck, mcopy := need.Tool(t, "fsck.vfat"), need.Tool(t, "mcopy")
	// Names of every length around a long entry's 13 letters, and sizes around a cluster.
	random := rand.NewChaCha8([32]byte{})
	files := fstest.MapFS{}
	for i := range 120 {
		data := make([]byte, []int{0, 1, 2047, 2048, 2049, 70_000, 4096}[i%7])
		_, _ = random.Read(data)
		dir := []string{"", "a/", "a/Folder-with-a-long-name/"}[i%3]
		extension := []string{"", ".txt", ".json", ".B"}[i%4]
		files[fmt.Sprint(dir, strings.Repeat("n", i%29), i, extension)] = &fstest.MapFile{Data: data}
	}
	data, err := fat16.Format(volume, files)
	if err != nil {
		t.Fatal(err)
	}
	disk, copies := filepath.Join(t.TempDir(), "disk"), t.TempDir()
	if err := errors.Join(os.WriteFile(disk, data[0], 0o600), os.Truncate(disk, volume.Size)); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{fsck, "-n", disk}, {mcopy, "-s", "-i", disk, "::*", copies}} {
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(copies, name)); err != nil || string(got) != string(want.Data) {
			t.Errorf("%s: %d bytes, want %d: %v", name, len(got), len(want.Data), err)
		}
	}
}

// The figures are those of gokrazy's volumes, at the offsets of Microsoft's specification.
func TestAPiFindsItsFirmware(t *testing.T) {
	parts, err := fat16.Format(fat16.Volume{Start: 4 << 20, Size: 100 << 20}, fstest.MapFS{
		"bcm2711-rpi-4-b.dtb": {Data: []byte("tree")},
		"start4.elf":          {Data: []byte("firmware")},
	})
	if err != nil {
		t.Fatal(err)
	}
	data := parts[0]
	u16 := func(b []byte) int { return int(binary.LittleEndian.Uint16(b)) }
	sector, cluster, reserved, tables := u16(data[11:]), int(data[13]), u16(data[14:]), int(data[16])
	if sector != 512 || cluster != 4 || reserved != 4 || tables != 1 {
		t.Fatalf("sectors of %d bytes, %d to a cluster, %d reserved, and %d tables", sector, cluster, reserved, tables)
	}
	if hidden := binary.LittleEndian.Uint32(data[28:]); hidden != 8192 {
		t.Errorf("%d sectors are said to precede the volume", hidden)
	}
	root, rootSize := data[(reserved+u16(data[22:]))*sector:], u16(data[17:])*32
	for entry := range slices.Chunk(root[:rootSize], 32) {
		if string(entry[:11]) == "START4  ELF" {
			if got := root[rootSize+(u16(entry[26:])-2)*cluster*sector:][:u16(entry[28:])]; string(got) != "firmware" {
				t.Errorf("start4.elf holds %q", got)
			}
			return
		}
	}
	t.Error("start4.elf cannot be found by its short name")
}

func TestRefusals(t *testing.T) {
	crowd := fstest.MapFS{}
	for i := range 256 {
		crowd[fmt.Sprint(i)] = &fstest.MapFile{}
	}
	for _, files := range []fstest.MapFS{crowd, {"big": {Data: make([]byte, volume.Size)}}} {
		if _, err := fat16.Format(volume, files); !errors.Is(err, fat16.ErrFull) {
			t.Errorf("%d files: got %v", len(files), err)
		}
	}
	if _, err := fat16.Format(volume, fstest.MapFS{"größe": {}}); err == nil {
		t.Error("a name outside ASCII was accepted")
	}
	if _, err := fat16.Format(fat16.Volume{Size: 1 << 20}, fstest.MapFS{}); err == nil {
		t.Error("a volume that readers would take for FAT12 was accepted")
	}
}
