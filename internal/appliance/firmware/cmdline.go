package firmware

import (
	"errors"
	"io"
	"regexp"
	"slices"
)

var rootParameter = regexp.MustCompile(`(?:^| )root=PARTUUID=[[:xdigit:]]{8}-0([23])\s`)

// bootSlot returns the root that cmdline.txt names, and where on the disk its digit is.
func bootSlot(disk io.ReaderAt) (s Slot, offset int64, err error) {
	start, size, err := findCommandLine(disk)
	if err != nil {
		return 0, 0, err
	}
	text := make([]byte, size)
	if _, err := disk.ReadAt(text, start); err != nil {
		return 0, 0, err
	}
	match := rootParameter.FindSubmatchIndex(text)
	if match == nil {
		return 0, 0, errors.New("cmdline.txt names neither root")
	}
	return Slot(text[match[2]] - '0'), start + int64(match[2]), nil
}

// setBootSlot changes one byte, and nothing of the file system around it.
func setBootSlot(disk Disk, s Slot) error {
	_, offset, err := bootSlot(disk)
	if err != nil {
		return err
	}
	return writeChecked(disk, []byte{'0' + byte(s)}, offset, make([]byte, 1))
}

// findCommandLine locates the first cluster of cmdline.txt in the FAT16 boot partition.
func findCommandLine(disk io.ReaderAt) (offset, size int64, err error) {
	const entrySize, firstCluster, shortName = 32, 2, "CMDLINE TXT"
	start, _, err := extent(disk, bootPartition)
	if err != nil {
		return 0, 0, err
	}
	header := make([]byte, sectorSize)
	if _, err := disk.ReadAt(header, start); err != nil {
		return 0, 0, err
	}
	u16 := func(b []byte) int64 { return int64(le.Uint16(b)) }
	reserved, tables, tableSectors := u16(header[14:]), int64(header[16]), u16(header[22:])
	clusterSize, entries := int64(header[13])*sectorSize, u16(header[17:])

	folderStart, folder := start+(reserved+tables*tableSectors)*sectorSize, make([]byte, entries*entrySize)
	if _, err := disk.ReadAt(folder, folderStart); err != nil {
		return 0, 0, err
	}
	for entry := range slices.Chunk(folder, entrySize) {
		if string(entry[:len(shortName)]) == shortName {
			offset = folderStart + int64(len(folder)) + (u16(entry[26:])-firstCluster)*clusterSize
			return offset, min(int64(le.Uint32(entry[28:])), clusterSize), nil
		}
	}
	return 0, 0, errors.New("the boot partition has no cmdline.txt")
}
