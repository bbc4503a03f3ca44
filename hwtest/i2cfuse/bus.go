//go:build linux

package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
)

// From linux/i2c-dev.h and linux/i2c.h, for a 64-bit machine.
const (
	ioctlFunctions = 0x705
	ioctlTransfer  = 0x707
	plainI2C       = 1
	readFlag       = 1
	maxMessages    = 42
)

type transfer struct {
	Messages int64
	Count    uint32
}

type message struct {
	Address, Flags, Length, _ uint16
	Buffer                    int64
}

type root struct {
	fs.Inode
	bus *bus
}

func (r *root) OnAdd(ctx context.Context) {
	r.AddChild("bus", r.NewPersistentInode(ctx, r.bus, fs.StableAttr{Mode: fuse.S_IFREG}), false)
}

// A bus is a file that answers i2c-dev's ioctls.
type bus struct {
	fs.Inode
	chip *ina219sim.Chip
	load *load
}

func (*bus) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, 0, fs.OK
}

// Ioctl goes to the caller's memory itself, as FUSE does not follow pointers.
func (b *bus) Ioctl(ctx context.Context, _ fs.FileHandle, command uint32, argument uint64, _, _ []byte) (int32, syscall.Errno) {
	caller, _ := fuse.FromContext(ctx)
	b.load.thread.Store(caller.Pid)
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", caller.Pid), os.O_RDWR, 0)
	if err != nil {
		return 0, fs.ToErrno(err)
	}
	defer memory.Close()
	var count int32
	switch command {
	case ioctlFunctions:
		_, err = memory.WriteAt(binary.NativeEndian.AppendUint64(nil, plainI2C), int64(argument))
	case ioctlTransfer:
		count, err = b.transfer(memory, int64(argument))
	default:
		err = syscall.ENOTTY
	}
	if errors.Is(err, ina219sim.ErrNoAcknowledge) {
		err = syscall.EREMOTEIO // as the Pi's driver reports it
	}
	return count, fs.ToErrno(err)
}

func (b *bus) transfer(memory *os.File, at int64) (int32, error) {
	var t transfer
	if err := peek(memory, at, &t); err != nil {
		return 0, err
	}
	if t.Count > maxMessages {
		return 0, syscall.EINVAL
	}
	messages := make([]message, t.Count)
	if err := peek(memory, t.Messages, messages); err != nil {
		return 0, err
	}
	for _, m := range messages {
		if err := b.exchange(memory, m); err != nil {
			return 0, err
		}
	}
	return int32(t.Count), nil
}

func (b *bus) exchange(memory *os.File, m message) error {
	data := make([]byte, m.Length)
	if m.Flags&readFlag == 0 {
		if err := peek(memory, m.Buffer, data); err != nil {
			return err
		}
		return b.chip.Tx(m.Address, data, nil)
	}
	if err := b.chip.Tx(m.Address, nil, data); err != nil {
		return err
	}
	_, err := memory.WriteAt(data, m.Buffer)
	return err
}

func peek(memory io.ReaderAt, at int64, value any) error {
	return binary.Read(io.NewSectionReader(memory, at, int64(binary.Size(value))), binary.NativeEndian, value)
}
