// Package fat16 lays out a card's boot partition: call [Format].
//
// The volume has the shape of gokrazy's, which a Pi is known to boot from and
// which gokrazy's init can read: one allocation table, clusters of 2 KiB, and
// files in one piece. gokrazy's own writer is internal to it, and general
// libraries write two tables.
package fat16

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
)

const (
	sectorSize        = 512
	sectorsPerCluster = 4
	clusterSize       = sectorsPerCluster * sectorSize
	reservedSectors   = sectorsPerCluster // as on gokrazy's cards, for the Pi's boot loader
	rootEntries       = 512
	rootSectors       = rootEntries * entrySize / sectorSize

	// The number of clusters alone decides that a volume is FAT16.
	minClusters = 4085
	maxClusters = 65524

	firstCluster = 2
	endOfChain   = 0xffff
	fixedDisk    = 0xf8
)

// ErrFull means that the files do not fit in the volume.
var ErrFull = errors.New("the files do not fit")

// Volume says where a file system lies on its disk, and what it is called.
type Volume struct {
	Start, Size int64  // in bytes
	Label       string // up to 11 capitals
	ID          uint32
	// Apart, if set, names a small file that will be rewritten in place. It gets an
	// aligned region of the disk to itself, so that a torn write can harm no other.
	Apart string
}

// Format returns the used parts of a volume that holds the files, by their offset
// in it. The rest is free space. The same files give the same bytes.
func Format(v Volume, files fs.FS) (map[int64][]byte, error) {
	sectors := int(v.Size / sectorSize)
	tableSectors := ceilDiv(2*(sectors/sectorsPerCluster+firstCluster), clusterSize) * sectorsPerCluster
	rootStart := (reservedSectors + tableSectors) * sectorSize
	dataStart := rootStart + rootSectors*sectorSize
	clusters := (sectors*sectorSize - dataStart) / clusterSize
	if clusters < minClusters || clusters > maxClusters {
		return nil, fmt.Errorf("a FAT16 volume cannot be %d bytes long", v.Size)
	}

	w := writer{
		files: files,
		image: make([]byte, dataStart),
		table: []uint16{0xff00 | fixedDisk, endOfChain},
		free:  clusters,
	}
	if v.Apart != "" {
		var err error
		if w.apart, err = lastRegion(v, dataStart); err != nil {
			return nil, err
		}
		w.free = int(w.apart.cluster) - firstCluster
	}
	root, err := w.folder(".", 0, shortEntry(padName(v.Label, ""), attrLabel, 0, 0))
	if err != nil {
		return nil, err
	}
	if len(root) > rootEntries*entrySize {
		return nil, ErrFull
	}
	putBootSector(w.image, v, tableSectors)
	parts := map[int64][]byte{0: w.image}
	if w.apart.data != nil {
		parts[int64(w.apart.offset)] = w.apart.data
		w.table = append(append(w.table, make([]uint16, w.free)...), endOfChain)
	}
	for i, next := range w.table {
		binary.LittleEndian.PutUint16(w.image[reservedSectors*sectorSize+2*i:], next)
	}
	copy(w.image[rootStart:], root)
	return parts, nil
}

func putBootSector(b []byte, v Volume, tableSectors int) {
	le := binary.LittleEndian
	copy(b, "\xeb\x3c\x90MSWIN4.1") // the jump and maker's name that the specification advises
	le.PutUint16(b[11:], sectorSize)
	b[13] = sectorsPerCluster
	le.PutUint16(b[14:], reservedSectors)
	b[16] = 1 // allocation tables
	le.PutUint16(b[17:], rootEntries)
	b[21] = fixedDisk
	le.PutUint16(b[22:], uint16(tableSectors))
	le.PutUint16(b[24:], 63)  // sectors a track
	le.PutUint16(b[26:], 255) // heads
	le.PutUint32(b[28:], uint32(v.Start/sectorSize))
	le.PutUint32(b[32:], uint32(v.Size/sectorSize))
	b[36] = 0x80 // drive number
	b[38] = 0x29 // the next three fields are present
	le.PutUint32(b[39:], v.ID)
	copy(b[43:], padName(v.Label, ""))
	copy(b[54:], "FAT16   ")
	copy(b[510:], "\x55\xaa")
}

type writer struct {
	files fs.FS
	image []byte
	table []uint16
	free  int // clusters
	apart region
}

// allocate appends consecutive clusters for size bytes. It returns the first
// one's number, which is 0 for an empty file, and its offset in the image.
func (w *writer) allocate(size int) (cluster uint16, offset int, err error) {
	count := ceilDiv(size, clusterSize)
	if count == 0 {
		return 0, 0, nil
	}
	if count > w.free {
		return 0, 0, ErrFull
	}
	w.free -= count
	cluster, offset = uint16(len(w.table)), len(w.image)
	for range count - 1 {
		w.table = append(w.table, uint16(len(w.table)+1))
	}
	w.table = append(w.table, endOfChain)
	w.image = append(w.image, make([]byte, count*clusterSize)...)
	return cluster, offset, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
