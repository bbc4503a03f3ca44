package fat16

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	entrySize      = 32
	lettersAnEntry = 13 // of a long name

	attrLabel    = 0x08
	attrLongName = 0x0f
	attrFolder   = 0x10
	attrFile     = 0x20

	earliestDate = 1<<5 | 1 // 1 January 1980
)

var (
	// plainName admits what needs no code page and cannot clash with a "~1" alias.
	plainName = regexp.MustCompile(`^[\w-]{1,200}(\.[\w-]{1,8})?$`)
	shortName = regexp.MustCompile(`^[^.]{1,8}(\..{1,3})?$`)
)

// folder stores what a folder holds, and appends its entries to the given ones.
func (w *writer) folder(dir string, self uint16, entries []byte) ([]byte, error) {
	children, err := fs.ReadDir(w.files, dir)
	if err != nil {
		return nil, err
	}
	for i, child := range children {
		name := child.Name()
		if !plainName.MatchString(name) {
			return nil, fmt.Errorf("%q is no name for a boot file", name)
		}
		alias := aliasOf(name, i+1)
		var entry []byte
		if child.IsDir() {
			entry, err = w.subfolder(path.Join(dir, name), alias, self)
		} else {
			entry, err = w.file(path.Join(dir, name), alias)
		}
		if err != nil {
			return nil, err
		}
		entries = slices.Concat(entries, longEntries(name, alias), entry)
	}
	return entries, nil
}

func (w *writer) subfolder(dir, alias string, parent uint16) ([]byte, error) {
	children, err := fs.ReadDir(w.files, dir)
	if err != nil {
		return nil, err
	}
	// A folder is placed before its children, whose ".." must point at it.
	count := 2
	for _, child := range children {
		count += 1 + ceilDiv(len(child.Name()), lettersAnEntry)
	}
	self, offset, err := w.allocate(count * entrySize)
	if err != nil {
		return nil, err
	}
	entries, err := w.folder(dir, self, slices.Concat(
		shortEntry(padName(".", ""), attrFolder, self, 0),
		shortEntry(padName("..", ""), attrFolder, parent, 0)))
	if err != nil {
		return nil, err
	}
	copy(w.image[offset:], entries)
	return shortEntry(alias, attrFolder, self, 0), nil
}

func (w *writer) file(name, alias string) ([]byte, error) {
	data, err := fs.ReadFile(w.files, name)
	if err != nil {
		return nil, err
	}
	if name == w.apart.name {
		return w.apart.keep(data, alias)
	}
	cluster, offset, err := w.allocate(len(data))
	if err != nil {
		return nil, err
	}
	copy(w.image[offset:], data)
	return shortEntry(alias, attrFile, cluster, len(data)), nil
}

// aliasOf returns the 8.3 name of a folder's nth child. A name that fits keeps
// its letters, since the Pi's boot loader read no long names until July 2022.
func aliasOf(name string, n int) string {
	stem, extension, _ := strings.Cut(strings.ToUpper(name), ".")
	if !shortName.MatchString(name) {
		tail := fmt.Sprint("~", n)
		stem = stem[:min(len(stem), 8-len(tail))] + tail
	}
	return padName(stem, extension)
}

func padName(stem, extension string) string {
	return fmt.Sprintf("%-11.11s", fmt.Sprintf("%-8s%s", stem, extension))
}

func shortEntry(alias string, attributes byte, cluster uint16, size int) []byte {
	entry := make([]byte, entrySize)
	copy(entry, alias)
	entry[11] = attributes
	binary.LittleEndian.PutUint16(entry[24:], earliestDate)
	binary.LittleEndian.PutUint16(entry[26:], cluster)
	binary.LittleEndian.PutUint32(entry[28:], uint32(size))
	return entry
}

// longEntries spells a name in the entries that precede its alias, last part first.
func longEntries(name, alias string) []byte {
	var checksum byte
	for _, c := range []byte(alias) {
		checksum = checksum<<7 + checksum>>1 + c
	}
	var entries []byte
	for part := ceilDiv(len(name), lettersAnEntry); part > 0; part-- {
		entry := make([]byte, entrySize)
		entry[0], entry[11], entry[13] = byte(part), attrLongName, checksum
		for i, offset := range [lettersAnEntry]int{1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30} {
			switch at := (part-1)*lettersAnEntry + i; {
			case at < len(name):
				entry[offset] = name[at]
			case at > len(name): // padding, after one zero
				entry[offset], entry[offset+1] = 0xff, 0xff
			}
		}
		entries = append(entries, entry...)
	}
	entries[0] |= 0x40 // marks the last part
	return entries
}
