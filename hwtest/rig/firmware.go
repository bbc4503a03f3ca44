//go:build linux

package rig

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
)

// extract copies a file from the top of the card's boot partition, and returns
// the copy's path. Like gokrazy, and unlike go-diskfs, it takes a volume with one
// allocation table, and relies on the files being in one piece.
func (d *Device) extract(card, name string) string {
	d.tb.Helper()
	f, err := os.Open(card)
	check(d.tb, err)
	defer f.Close()
	read := func(offset, size int64) []byte {
		data := make([]byte, size)
		_, err := f.ReadAt(data, offset)
		check(d.tb, err)
		return data
	}
	u16 := func(b []byte) int64 { return int64(le.Uint16(b)) }
	u32 := func(b []byte) int64 { return int64(le.Uint32(b)) }

	const firstPartitionStart = 454
	start := u32(read(firstPartitionStart, 4)) * sectorSize
	header := read(start, sectorSize)
	root, rootSize := start+(u16(header[14:])+u16(header[22:]))*sectorSize, u16(header[17:])*entrySize
	clusterSize := int64(header[13]) * sectorSize

	folder := read(root, rootSize)
	var found []byte
	for longName, entry := range LongNames(folder) {
		// Boot files have ASCII names, so all else in the UTF-16 is filling.
		if strings.NewReplacer("\x00", "", "\xff", "").Replace(string(longName)) == name {
			found = entry
		}
	}
	// A file that a computer has saved may have only a short name.
	stem, extension, _ := strings.Cut(strings.ToUpper(name), ".")
	for entry := range slices.Chunk(folder, entrySize) {
		if string(entry[:11]) == fmt.Sprintf("%-8s%-3s", stem, extension) {
			found = entry
		}
	}
	if found == nil {
		d.tb.Fatalf("the boot partition has no %s", name)
	}
	data := read(root+rootSize+(u16(found[26:])-2)*clusterSize, u32(found[28:]))
	check(d.tb, os.WriteFile(d.path(name), data, 0o600))
	return d.path(name)
}

// LongNames yields each name that FAT has cut into pieces in these sectors, in
// UTF-16 with its filling, and the file's own entry.
func LongNames(sectors []byte) iter.Seq2[[]byte, []byte] {
	const attrLongName = 0x0f
	return func(yield func(name, entry []byte) bool) {
		var name []byte
		for entry := range slices.Chunk(sectors, entrySize) {
			if entry[11] == attrLongName {
				name = slices.Concat(entry[1:11], entry[14:26], entry[28:], name)
				continue
			}
			if name != nil && !yield(name, entry) {
				return
			}
			name = nil
		}
	}
}
