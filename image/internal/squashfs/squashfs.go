// Package squashfs lays out a card's root file system: call [Format].
//
// It writes SquashFS 4.0 with zlib, the only compression in gokrazy's kernel.
// Everything belongs to root and is dated 1970, so the bytes depend on nothing
// but the files. The libraries at hand cannot promise that, nor make a link
// without first making it on the workstation.
package squashfs

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
)

const (
	superblockSize = 96
	blockLog       = 17
	blockSize      = 1 << blockLog
	metadataSize   = 8192 // of one block of a table
	deviceBlock    = 4096

	storedData     = 1 << 24 // in a data block's length: not compressed
	storedMetadata = 1 << 15 // the same for a block of a table

	noFragment = ^uint32(0)
	noTable    = ^uint64(0)
)

type inodeType uint16

const (
	folderInode inodeType = 1 + iota
	fileInode
	linkInode
)

// Format returns a file system that holds the folders, files and links of a
// tree, with their permissions.
func Format(tree fs.FS) ([]byte, error) {
	w := writer{tree: tree, image: make([]byte, superblockSize), numbers: map[string]uint32{}}
	err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		w.numbers[name] = uint32(len(w.numbers) + 1)
		return err
	})
	if err != nil {
		return nil, err
	}
	root, err := w.add(".")
	if err != nil {
		return nil, err
	}

	inodeTable := w.addTable(w.inodes)
	folderTable := w.addTable(w.listings)
	ids := w.addTable(encode(uint32(0)))
	idTable := uint64(len(w.image))
	w.image = append(w.image, encode(ids)...)

	const flags = 0x0001 | 0x0010 | 0x0200 | 0x0800 // stored inodes, no fragments, no xattrs, stored ids
	copy(w.image, encode(
		[]byte("hsqs"), uint32(len(w.numbers)), uint32(0) /* date */, uint32(blockSize), uint32(0), /* fragments */
		uint16(1) /* zlib */, uint16(blockLog), uint16(flags), uint16(1) /* ids */, uint16(4), uint16(0),
		uint64(root.at.block)<<16|uint64(root.at.offset), uint64(len(w.image)),
		idTable, noTable /* xattrs */, inodeTable, folderTable, ids /* empty fragment table */, noTable, /* exports */
	))
	return append(w.image, make([]byte, -len(w.image)&(deviceBlock-1))...), nil
}

type writer struct {
	tree     fs.FS
	numbers  map[string]uint32 // of inodes, by path
	image    []byte
	inodes   []byte
	listings []byte
}

// place points into a table.
type place struct {
	block  uint32 // from the start of the table to the block's header
	offset uint16
}

// endOf is where the next item of a table will lie. Tables are not compressed,
// so this is known before they are written.
func endOf(table []byte) place {
	return place{uint32(len(table) / metadataSize * (2 + metadataSize)), uint16(len(table) % metadataSize)}
}

func (w *writer) addTable(table []byte) (start uint64) {
	start = uint64(len(w.image))
	for block := range slices.Chunk(table, metadataSize) {
		w.image = append(w.image, encode(uint16(len(block))|storedMetadata, block)...)
	}
	return start
}

type inode struct {
	kind inodeType
	at   place
}

// add stores whatever has that name, and then its inode.
func (w *writer) add(name string) (inode, error) {
	info, err := fs.Lstat(w.tree, name)
	if err != nil {
		return inode{}, err
	}
	var kind inodeType
	var body []byte
	switch info.Mode().Type() {
	case fs.ModeDir:
		kind = folderInode
		body, err = w.addFolder(name)
	case fs.ModeSymlink:
		kind = linkInode
		body, err = w.addLink(name)
	default:
		kind = fileInode
		body, err = w.addFile(name)
	}
	if err != nil {
		return inode{}, err
	}
	node := inode{kind, endOf(w.inodes)}
	const owner, group, date = uint16(0), uint16(0), uint32(0)
	w.inodes = append(w.inodes, encode(kind, uint16(info.Mode().Perm()), owner, group, date, w.numbers[name], body)...)
	return node, nil
}

func (w *writer) addFolder(name string) ([]byte, error) {
	children, err := fs.ReadDir(w.tree, name)
	if err != nil {
		return nil, err
	}
	var listing []byte
	links := uint32(2)
	for _, child := range children {
		childName := path.Join(name, child.Name())
		node, err := w.add(childName)
		if err != nil {
			return nil, err
		}
		if child.IsDir() {
			links++
		}
		// Each entry is a run of its own: a header that announces one, then the entry.
		listing = append(listing, encode(uint32(0), node.at.block, w.numbers[childName],
			node.at.offset, int16(0), node.kind, uint16(len(child.Name())-1), []byte(child.Name()))...)
	}
	size := len(listing) + 3 // the format counts "." and ".."
	if size > 0xffff {
		return nil, fmt.Errorf("%s: too many files in one folder", name)
	}
	parent := w.numbers[path.Dir(name)]
	if name == "." {
		parent = uint32(len(w.numbers) + 1)
	}
	at := endOf(w.listings)
	w.listings = append(w.listings, listing...)
	return encode(at.block, links, uint16(size), at.offset, parent), nil
}

func (w *writer) addLink(name string) ([]byte, error) {
	target, err := fs.ReadLink(w.tree, name)
	return encode(uint32(1), uint32(len(target)), []byte(target)), err
}

func (w *writer) addFile(name string) ([]byte, error) {
	data, err := fs.ReadFile(w.tree, name)
	if err != nil {
		return nil, err
	}
	body := encode(uint32(len(w.image)), noFragment, uint32(0), uint32(len(data)))
	blocks := slices.Collect(slices.Chunk(data, blockSize))
	packed := make([][]byte, len(blocks))
	parallel.For(len(blocks), func(_, i int) { packed[i] = deflate(blocks[i]) })
	for i, block := range blocks {
		length := uint32(len(block)) | storedData
		if len(packed[i]) < len(block) {
			block, length = packed[i], uint32(len(packed[i]))
		}
		w.image = append(w.image, block...)
		body = binary.LittleEndian.AppendUint32(body, length)
	}
	return body, nil
}

func deflate(block []byte) []byte {
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	_, _ = z.Write(block) // a buffer takes everything
	_ = z.Close()
	return packed.Bytes()
}

// encode joins fixed-size fields, little-endian.
func encode(fields ...any) (b []byte) {
	for _, field := range fields {
		var err error
		if b, err = binary.Append(b, binary.LittleEndian, field); err != nil {
			panic(err) // a field of no fixed size
		}
	}
	return b
}
