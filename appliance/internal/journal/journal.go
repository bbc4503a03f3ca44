// Package journal is the card's log: bounded, and stamped with the boot count
// and the uptime, since the device has no clock. Call [Open], and give the
// Journal to a log.Logger. [Crash] makes a crash report fit for it.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/boldbox/boldbox/internal/durable"
)

// Size is how much of the log is kept. The file may grow to twice that before it is cut back.
const Size = 128 << 10

// A Journal takes lines at once and stores them in the background, so a slow
// or broken card holds nobody up.
type Journal struct {
	path   string
	boot   int
	uptime func() time.Duration
	wake   chan struct{}

	mu      sync.Mutex
	text    []byte
	unsaved int // bytes written since the last save
	failure error

	saving sync.Mutex
	stored int // the file's size, or -1 if it must be rewritten
}

// Open continues the log at path. newBoot is false when only the program has restarted.
func Open(path string, newBoot bool, uptime func() time.Duration) *Journal {
	j := &Journal{path: path, uptime: uptime, wake: make(chan struct{}, 1)}
	stored, err := os.ReadFile(path)
	whole := stored[:bytes.LastIndexByte(stored, '\n')+1] // a power cut may have torn the last line
	j.text, j.stored = bytes.Clone(tail(whole)), len(stored)
	if len(whole) < len(stored) || err != nil && !errors.Is(err, fs.ErrNotExist) {
		j.stored = -1
	}
	for line := range bytes.Lines(j.text) {
		_, _ = fmt.Sscanf(string(line), "boot %d", &j.boot) // the last sound line counts
	}
	if newBoot || j.boot == 0 {
		j.boot++
	}
	go func(wake <-chan struct{}) {
		for range wake {
			j.save()
		}
	}(j.wake)
	return j
}

// tail returns the last whole lines that fit.
func tail(text []byte) []byte {
	if len(text) > Size {
		_, text, _ = bytes.Cut(text[len(text)-Size-1:], []byte("\n"))
	}
	return text
}

// Write adds whole lines, and never fails: see [Journal.Err].
func (j *Journal) Write(lines []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	before := len(j.text)
	for line := range bytes.Lines(lines) {
		j.text = fmt.Appendf(j.text, "boot %d %9.1fs  %s", j.boot, j.uptime().Seconds(), line)
	}
	j.unsaved += len(j.text) - before
	j.text = tail(j.text)
	select {
	case j.wake <- struct{}{}:
	default:
	}
	return len(lines), nil
}

// Text returns the log, with any lines that the card did not take.
func (j *Journal) Text() []byte {
	j.mu.Lock()
	defer j.mu.Unlock()
	return bytes.Clone(j.text)
}

// Err says why the latest lines could not be stored.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// Close stores what is left. Later lines stay in memory.
func (j *Journal) Close() error {
	j.mu.Lock()
	close(j.wake)
	j.wake = nil
	j.mu.Unlock()
	j.save()
	return j.Err()
}

func (j *Journal) save() {
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	text, unsaved := j.text, j.unsaved // bytes in text never change
	j.unsaved = 0
	j.mu.Unlock()
	if unsaved == 0 {
		return
	}
	err := j.store(text, unsaved)
	if err != nil {
		j.stored = -1
	}
	j.mu.Lock()
	j.failure = err
	j.mu.Unlock()
}

func (j *Journal) store(text []byte, unsaved int) error {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	if j.stored < 0 || unsaved > len(text) || j.stored+unsaved > 2*Size {
		j.stored = len(text)
		return durable.Replace(j.path, text, 0o600)
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	j.stored += unsaved
	_, err = file.Write(text[len(text)-unsaved:])
	return errors.Join(err, file.Sync(), file.Close())
}
