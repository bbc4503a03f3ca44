//go:build linux

package rig

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"
)

// No tool copies files to or from exFAT without mounting it, which takes root.
// Offsets and marks here are those of Microsoft's exFAT specification.
const (
	entrySize                         = 32
	bitmapEntry                       = 0x81
	fileEntry, streamEntry, nameEntry = 0x85, 0xc0, 0xc1
	isFolder, isArchive               = 0x10, 0x20
	allocated, inOnePiece             = 1, 2
	firstCluster                      = 2
)

var le = binary.LittleEndian

// exFAT is a whole volume.
type exFAT []byte

func (v exFAT) root() uint32 { return le.Uint32(v[96:]) }

func (v exFAT) clusterSize() int { return sectorSize << v[109] }

// from returns all of the volume from a cluster on.
func (v exFAT) from(cluster uint32) []byte {
	return v[int(le.Uint32(v[88:]))*sectorSize+int(cluster-firstCluster)*v.clusterSize():]
}

// content follows clusters until it has size bytes, or their chain breaks off.
func (v exFAT) content(cluster uint32, size int, contiguous bool) (data []byte) {
	table, clusters := v[le.Uint32(v[80:])*sectorSize:], le.Uint32(v[92:])
	for len(data) < size && cluster-firstCluster < clusters {
		data = append(data, v.from(cluster)[:min(v.clusterSize(), size-len(data))]...)
		if contiguous {
			cluster++
		} else {
			cluster = le.Uint32(table[4*cluster:])
		}
	}
	return data
}

// fillExFAT puts files into the top folder of a fresh volume.
func fillExFAT(tb testing.TB, image string, files fstest.MapFS) {
	tb.Helper()
	data, err := os.ReadFile(image)
	check(tb, err)
	v := exFAT(data)
	var bitmap []byte
	folder := v.from(v.root())
	for ; folder[0] != 0; folder = folder[entrySize:] {
		if folder[0] == bitmapEntry {
			bitmap = v.from(le.Uint32(folder[20:]))
		}
	}
	next := v.root() + 1 // the top folder is the last thing that formatting lays out
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := files[name].Data
		folder = folder[copy(folder, entrySet(name, next, len(content))):]
		for chunk := range slices.Chunk(content, v.clusterSize()) {
			copy(v.from(next), chunk)
			bitmap[(next-firstCluster)/8] |= 1 << ((next - firstCluster) % 8)
			next++
		}
	}
	check(tb, os.WriteFile(image, v, 0o600))
}

func entrySet(name string, cluster uint32, size int) []byte {
	set := make([]byte, 2*entrySize)
	for part := range slices.Chunk(UTF16(name), entrySize-2) {
		set = append(append(append(set, nameEntry, 0), part...), make([]byte, entrySize-2-len(part))...)
	}
	set[0], set[1], set[4] = fileEntry, byte(len(set)/entrySize-1), isArchive
	stream := set[entrySize:]
	stream[0], stream[1], stream[3] = streamEntry, allocated|inOnePiece, byte(len(UTF16(name))/2)
	le.PutUint16(stream[4:], checksum(UTF16(strings.ToUpper(name))))
	le.PutUint64(stream[8:], uint64(size))
	le.PutUint32(stream[20:], cluster)
	le.PutUint64(stream[24:], uint64(size))
	le.PutUint16(set[2:], checksum(slices.Concat(set[:2], set[4:])))
	return set
}

func checksum(data []byte) (sum uint16) {
	for _, b := range data {
		sum = bits.RotateLeft16(sum, -1) + uint16(b)
	}
	return sum
}

// UTF16 returns text as FAT and exFAT store it.
func UTF16(text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = le.AppendUint16(data, unit)
	}
	return data
}

func readExFAT(tb testing.TB, image string) fstest.MapFS {
	tb.Helper()
	data, err := os.ReadFile(image)
	check(tb, err)
	v, files := exFAT(data), fstest.MapFS{}
	v.collect(files, ".", v.content(v.root(), len(v), false))
	return files
}

func (v exFAT) collect(files fstest.MapFS, dir string, folder []byte) {
	for ; len(folder) > 0 && folder[0] != 0; folder = folder[entrySize:] {
		if folder[0] != fileEntry || folder[entrySize] != streamEntry {
			continue
		}
		stream := folder[entrySize:]
		units := make([]uint16, stream[3])
		for i := range units {
			units[i] = le.Uint16(stream[(1+i/15)*entrySize+2+i%15*2:])
		}
		name := path.Join(dir, string(utf16.Decode(units)))
		content := v.content(le.Uint32(stream[20:]), int(le.Uint64(stream[8:])), stream[1]&inOnePiece != 0)
		if folder[4]&isFolder != 0 {
			v.collect(files, name, content)
		} else {
			files[name] = &fstest.MapFile{Data: content}
		}
	}
}
