package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/ulikunitz/xz/lzma"
)

// xzWriter writes one xz stream, with a block for each Write. Nearly all of a
// card is zeros, on which the library's own writer spends minutes; here a block
// like the one before it is compressed only once.
type xzWriter struct {
	out     io.Writer
	plain   []byte // of the last block
	block   []byte // that block without its padding and checksum
	blocks  uint64
	records []byte // of the index
}

const xzFlags = "\x00\x01" // blocks are checked by CRC-32

func (x *xzWriter) Write(p []byte) (int, error) {
	var header []byte
	if x.blocks == 0 {
		header = slices.Concat([]byte("\xfd7zXZ\x00"), withCRC([]byte(xzFlags)))
	}
	if x.blocks == 0 || !bytes.Equal(p, x.plain) {
		// A header of 12 bytes: one filter, LZMA2, with a dictionary of 8 MiB.
		block := bytes.NewBuffer(withCRC([]byte{2, 0, 0x21, 1, 22, 0, 0, 0}))
		w, err := lzma.Writer2Config{DictCap: 8 * mib}.NewWriter2(block)
		if err != nil {
			return 0, err
		}
		_, err = w.Write(p)
		if err := errors.Join(err, w.Close()); err != nil {
			return 0, err
		}
		x.plain, x.block = append(x.plain[:0], p...), block.Bytes()
	}
	x.blocks++
	x.records = binary.AppendUvarint(x.records, uint64(len(x.block)+crc32.Size))
	x.records = binary.AppendUvarint(x.records, uint64(len(p)))
	if _, err := x.out.Write(slices.Concat(header, padded(x.block), crc(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close writes the index, from which Raspberry Pi Imager learns the card's size.
func (x *xzWriter) Close() error {
	index := withCRC(padded(slices.Concat(binary.AppendUvarint([]byte{0}, x.blocks), x.records)))
	footer := append(binary.LittleEndian.AppendUint32(nil, uint32(len(index)/4-1)), xzFlags...)
	_, err := x.out.Write(slices.Concat(index, crc(footer), footer, []byte("YZ")))
	return err
}

func crc(b []byte) []byte     { return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(b)) }
func withCRC(b []byte) []byte { return slices.Concat(b, crc(b)) }
func padded(b []byte) []byte  { return slices.Concat(b, make([]byte, -len(b)&3)) }
