package selftest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"time"
)

const blockSize = 1 << 20

func (s *session) checkStick(ctx context.Context) (string, error) {
	if err := s.volume.AllowWrites(); err != nil {
		return "", err
	}
	return testDisk(ctx, s.volume.Root, ".boldbox-"+rand.Text()+".partial", s.bytes)
}

func (s *session) checkCard(ctx context.Context) (string, error) {
	fault := s.CardFault()
	root, err := os.OpenRoot(s.Card)
	if err != nil {
		return "", errors.Join(fault, err)
	}
	defer root.Close()
	const name = "selftest.partial"
	_ = root.Remove(name) // left by a power cut, if it is there at all
	found, err := testDisk(ctx, root, name, s.bytes)
	return s.Card + ": " + found, errors.Join(fault, err)
}

// testDisk writes a new file of noise, reads it back from the disk itself, and removes it.
func testDisk(ctx context.Context, root *os.Root, name string, size int) (found string, err error) {
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Close(), root.Remove(name)) }()

	written, read := crc32.NewIEEE(), crc32.NewIEEE()
	block := make([]byte, blockSize)
	rand.Read(block)
	start := time.Now()
	for i := range size / blockSize {
		block[0] = byte(i) // so that a block in the wrong place is noticed
		if _, err := io.MultiWriter(file, written).Write(block); err != nil || ctx.Err() != nil {
			return "", errors.Join(err, ctx.Err())
		}
	}
	if err := file.Sync(); err != nil {
		return "", err
	}
	writing := time.Since(start)
	if err := uncache(file); err != nil {
		return "", err
	}
	start = time.Now()
	if _, err := io.CopyBuffer(read, io.NewSectionReader(file, 0, int64(size)), block); err != nil {
		return "", err
	}
	megabytes := float64(size) / 1e6
	found = fmt.Sprintf("%d MiB written and synced at %.1f MB/s, and read back at %.1f MB/s",
		size/blockSize, megabytes/writing.Seconds(), megabytes/time.Since(start).Seconds())
	if read.Sum32() != written.Sum32() {
		return found, errors.New("what was read back differs from what was written")
	}
	return found, nil
}
