package stick

import (
	"bytes"
	"errors"
	"io"
)

type format struct {
	name    string
	offset  int
	magic   string
	driver  string // empty if unreadable
	options string
}

// Formats whose mark is in the first sector come first, because quick
// formatting leaves the deeper marks of an earlier file system in place.
var formats = []format{
	{name: "NTFS", offset: 3, magic: "NTFS    "},
	{name: "BitLocker", offset: 3, magic: "-FVE-FS-"},
	{name: "exFAT", offset: 3, magic: "EXFAT   ", driver: "exfat"},
	{name: "FAT32", offset: 82, magic: "FAT32", driver: "vfat", options: "utf8"},
	{name: "FAT", offset: 54, magic: "FAT", driver: "vfat", options: "utf8"},
	{name: "LUKS", offset: 0, magic: "LUKS\xba\xbe"},
	{name: "XFS", offset: 0, magic: "XFSB"},
	{name: "APFS", offset: 32, magic: "NXSB"},
	// A superblock may ask for a kernel panic on errors; the option overrides it.
	{name: "ext4", offset: 0x438, magic: "\x53\xef", driver: "ext4", options: "errors=remount-ro"},
	{name: "HFS+", offset: 0x400, magic: "H+\x00\x04"},
	{name: "HFS+", offset: 0x400, magic: "HX\x00\x05"},
	{name: "F2FS", offset: 0x400, magic: "\x10\x20\xf5\xf2"},
	{name: "ISO 9660", offset: 0x8001, magic: "CD001"},
	{name: "UDF", offset: 0x8001, magic: "BEA01"},
	{name: "Btrfs", offset: 0x10040, magic: "_BHRfS_M"},
}

// identify returns the readable format that a device starts with.
func identify(device io.ReaderAt) (format, error) {
	head := make([]byte, 68<<10)
	if _, err := device.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return format{}, err
	}
	for _, f := range formats {
		if !bytes.HasPrefix(head[f.offset:], []byte(f.magic)) {
			continue
		}
		if f.driver == "" {
			return format{}, &FormatError{Format: f.name}
		}
		return f, nil
	}
	return format{}, &FormatError{}
}
