// Package image makes the card that turns a Raspberry Pi 4 into the appliance.
//
// [BuildKit] gathers the kernel, the firmware and the programs, unless a release
// has done so for [PrebuiltKit]. A [Card] joins
// that kit to one clinic's settings and packs, and [Card.Save] writes its image
// in plain Go, without privileges. [CheckTarget] says beforehand whether it may.
// [Kit.Firmware] makes the update for cards that are in use.
package image

import (
	"crypto/rand"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"testing/fstest"

	"github.com/diskfs/go-diskfs/partition/mbr"

	"github.com/boldbox/boldbox/image/internal/fat16"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	permfs "github.com/boldbox/boldbox/internal/appliance/perm"
	"github.com/boldbox/boldbox/internal/appliance/settings"
)

const (
	mib             = 1 << 20
	sectorSize      = 512
	signatureOffset = 440 // of the disk's identifier in its first sector
	bootLabel       = "BOLDBOX"
)

type partition struct{ start, size int64 }

// gokrazy's geometry, but that 4 MiB of root A go to cmdline.txt's region.
// The last partition ends where a "2 GB" card still has room.
var (
	boot  = partition{4 * mib, 104 * mib}
	rootA = partition{108 * mib, 496 * mib}
	rootB = partition{604 * mib, 500 * mib} // empty until an update fills it
	perm  = partition{permfs.Start, permfs.Size}

	cardSize = perm.start + perm.size
)

//go:embed config.txt
var firmwareConfig []byte

// Card is what goes on one clinic's card.
type Card struct {
	Kit      *Kit
	Settings settings.Settings
	Packs    [][]byte // signed by Settings.Owner
	Serial   uint64   // firmware needs a greater one to replace the kit

	// Progress, if set, hears how far Save has got with compressing.
	Progress func(done, total int)
}

// write lays the card out on a disk that reads as zeros.
func (c Card) write(disk sparseFile) error {
	// The kernel finds its root by this number, so another card in a USB reader must not share it.
	var signature [4]byte
	_, _ = rand.Read(signature[:])
	signature[3] |= 0x10 // never zero, which means none

	bootFS, err := c.bootFS(binary.LittleEndian.Uint32(signature[:]))
	if err != nil {
		return fmt.Errorf("boot partition: %w", err)
	}
	rootFS, err := c.Kit.Root()
	if err != nil {
		return fmt.Errorf("root partition: %w", err)
	}
	parts := map[int64][]byte{signatureOffset: signature[:], rootA.start: rootFS}
	for offset, data := range bootFS {
		parts[boot.start+offset] = data
	}
	for offset, data := range parts {
		if _, err := disk.WriteAt(data, offset); err != nil {
			return err
		}
	}
	if err := permfs.Format(disk, perm.start); err != nil {
		return fmt.Errorf("/perm: %w", err)
	}
	if err := partitionTable().Write(disk, cardSize); err != nil {
		return err
	}
	return firmware.Stamp(disk, c.Kit.release(c.Serial))
}

func (c Card) bootFS(signature uint32) (map[int64][]byte, error) {
	site, err := c.Settings.Files(c.Packs)
	if err != nil {
		return nil, err
	}
	tree := fstest.MapFS{
		"config.txt":  {Data: firmwareConfig},
		"cmdline.txt": {Data: commandLine(signature)},
	}
	for name, data := range c.Kit.Boot {
		tree[name] = &fstest.MapFile{Data: data}
	}
	for name, data := range site {
		tree[path.Join(settings.Folder, name)] = &fstest.MapFile{Data: data}
	}
	volume, err := fat16.Format(fat16.Volume{Start: boot.start, Size: boot.size, Label: bootLabel, ID: signature, Apart: "cmdline.txt"}, tree)
	if errors.Is(err, fat16.ErrFull) {
		return nil, fmt.Errorf("the packs take %d MiB, and about %d MiB are free for them",
			totalSize(site)/mib+1, (boot.size-fat16.RegionSize-totalSize(c.Kit.Boot))/mib-1)
	}
	return volume, err
}

func totalSize(files map[string][]byte) (size int64) {
	for _, data := range files {
		size += int64(len(data))
	}
	return size
}

// commandLine returns cmdline.txt. An update changes the root's last digit in place.
func commandLine(signature uint32) []byte {
	const (
		start  = "root=PARTUUID=%08x-02 rootfstype=squashfs init=/gokrazy/init rootwait panic=10 oops=panic"
		screen = "logo.nologo vt.global_cursor_default=0 consoleblank=0"
		keys   = "sysctl.kernel.sysrq=0"
		// The kernel waits for the serial line, so that gets only warnings and worse. The appliance's lines count as such.
		log = "console=serial0,115200 loglevel=5"
		// Preparing for tracing is over half of the kernel's start, and nothing here traces, or uses RAM disks or loop devices.
		unused = "initcall_blacklist=trace_eval_init,tracer_init_tracefs,init_kprobe_trace brd.rd_nr=1 loop.max_loop=0"
	)
	return fmt.Appendf(nil, start+" %s %s %s %s\n", signature, log, screen, keys, unused)
}

func partitionTable() *mbr.Table {
	table := &mbr.Table{LogicalSectorSize: sectorSize, PhysicalSectorSize: sectorSize}
	for i, p := range []partition{boot, rootA, rootB, perm} {
		table.Partitions = append(table.Partitions, &mbr.Partition{
			Index: i + 1, Type: mbr.Linux, Start: uint32(p.start / sectorSize), Size: uint32(p.size / sectorSize),
			// This cylinder, head and sector mean "go by the sector number".
			StartHead: 0xfe, StartSector: 0xff, StartCylinder: 0xff,
			EndHead: 0xfe, EndSector: 0xff, EndCylinder: 0xff,
		})
	}
	// The type that Raspberry Pi OS and gokrazy use. The boot loader tells FAT16 from the volume itself.
	table.Partitions[0].Type, table.Partitions[0].Bootable = mbr.Fat32LBA, true
	return table
}

// isCard reports whether a disk's boot partition is one of ours.
func isCard(disk io.Reader) bool {
	const labelOffset = 43
	head := make([]byte, boot.start+labelOffset+int64(len(bootLabel)))
	_, err := io.ReadFull(disk, head)
	return err == nil && string(head[boot.start+labelOffset:]) == bootLabel
}
