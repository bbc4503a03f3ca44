package firmware

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// A Disk is a whole card.
type Disk interface {
	io.ReaderAt
	io.WriterAt
	// Flush returns once all writes are on the card, and later reads come from it.
	Flush() error
}

// A Slot is a root partition, by its number.
type Slot int

// The two roots. A new card boots from A.
const (
	A Slot = 2
	B Slot = 3
)

// Other returns the root that s is not.
func (s Slot) Other() Slot { return A + B - s }

const (
	sectorSize    = 512
	bootPartition = 1
	chunkSize     = 1 << 20
)

var le = binary.LittleEndian

// A Card is the disk that the running system came from.
type Card struct {
	Disk Disk
	// Live is the root that is mounted. On trial, the kernel's command line names the other.
	Live Slot
}

// extent returns where a partition starts and ends.
func extent(disk io.ReaderAt, partition int) (start, end int64, err error) {
	const tableOffset, entrySize = 446, 16
	var entry [entrySize]byte
	_, err = disk.ReadAt(entry[:], int64(tableOffset+(partition-1)*entrySize))
	start = int64(le.Uint32(entry[8:])) * sectorSize
	end = start + int64(le.Uint32(entry[12:]))*sectorSize
	if err == nil && (start == 0 || end-start < chunkSize) {
		err = fmt.Errorf("the card has no partition %d", partition)
	}
	return start, end, err
}

// writeSpare fills the root that is not live, and reads it back.
func (c Card) writeSpare(ctx context.Context, root []byte) error {
	start, end, err := extent(c.Disk, int(c.Live.Other()))
	if err != nil {
		return err
	}
	if start+int64(len(root)) > end-labelCopies*labelSize {
		return errors.New("its partition is too small")
	}
	buffer := make([]byte, chunkSize)
	for chunk := range slices.Chunk(root, chunkSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := writeChecked(c.Disk, chunk, start, buffer); err != nil {
			return err
		}
		start += int64(len(chunk))
	}
	return nil
}

// writeChecked puts data on the card itself, and reads it back through the buffer.
func writeChecked(disk Disk, data []byte, offset int64, buffer []byte) error {
	if _, err := disk.WriteAt(data, offset); err != nil {
		return err
	}
	if err := disk.Flush(); err != nil {
		return err
	}
	if _, err := disk.ReadAt(buffer[:len(data)], offset); err != nil {
		return err
	}
	if !bytes.Equal(buffer[:len(data)], data) {
		return errors.New("it reads back differently, so the card may be worn out")
	}
	return nil
}

// BeginTrial reports whether init should hand over to the other root. It says
// so once for each update, and only when the card has recorded the attempt.
func (c Card) BeginTrial() (bool, error) {
	boots, _, err := bootSlot(c.Disk)
	if err != nil || boots != c.Live {
		return false, err
	}
	spare, err := readLabel(c.Disk, c.Live.Other())
	if err != nil || spare.Stage != staged {
		return false, err
	}
	spare.Stage = tried
	err = spare.write(c.Disk, c.Live.Other())
	return err == nil, err
}

// Guard waits for the other root to pass its trial. It returns false if
// the time runs out, and the device must be restarted.
func (c Card) Guard() (accepted bool) {
	spare, _ := readLabel(c.Disk, c.Live.Other()) // if unreadable, no time is allowed
	for range spare.TrialSeconds {
		time.Sleep(time.Second)
		if boots, _, err := bootSlot(c.Disk); err == nil && boots != c.Live {
			return true
		}
	}
	return false
}
