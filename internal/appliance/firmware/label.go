package firmware

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
)

// A label says what a root partition holds. It lies in the partition's last
// pages, twice, so that a power cut can tear only one copy. Every version of
// the software must read it alike.
type label struct {
	Release `json:"release"`
	Stage   stage `json:"stage"`
	// Packs is how many packs worked under the software that installed it.
	Packs int `json:"packs"`
	// Failed is the latest release to have failed in this partition before.
	Failed Release `json:"failed,omitzero"`
}

type stage string

const (
	empty  stage = ""       // or partly written
	staged stage = "staged" // whole, and waiting for the next boot
	tried  stage = "tried"  // booted once; it passed if cmdline.txt now names it
)

const (
	labelSize   = 4096
	labelCopies = 2
)

// Stamp labels root A of a new card, which has its partition table.
func Stamp(disk Disk, r Release) error {
	return label{Release: r, Stage: tried}.write(disk, A)
}

// readLabel returns the zero label if there is no sound one.
func readLabel(disk io.ReaderAt, s Slot) (label, error) {
	_, end, err := extent(disk, int(s))
	if err != nil {
		return label{}, err
	}
	page := make([]byte, labelSize)
	for n := int64(1); n <= labelCopies; n++ {
		if _, err := disk.ReadAt(page, end-n*labelSize); err != nil {
			return label{}, err
		}
		var l label
		text := bytes.TrimRight(page[crc32.Size:], "\x00")
		if le.Uint32(page) == crc32.ChecksumIEEE(text) && json.Unmarshal(text, &l) == nil {
			return l, nil
		}
	}
	return label{}, nil
}

func (l label) write(disk Disk, s Slot) error {
	_, end, err := extent(disk, int(s))
	if err != nil {
		return err
	}
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	page := make([]byte, labelSize)
	le.PutUint32(page, crc32.ChecksumIEEE(text))
	if copy(page[crc32.Size:], text) < len(text) {
		return errors.New("its description is too long")
	}
	for n := int64(1); n <= labelCopies; n++ {
		if err := writeChecked(disk, page, end-n*labelSize, make([]byte, labelSize)); err != nil {
			return err
		}
	}
	return nil
}
