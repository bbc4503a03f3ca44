// Package watchdog lets init notice that the appliance has hung. The appliance
// calls [Heart.Beat] while it is well, and init calls [Watch].
//
// The Pi's own watchdog cannot do this: gokrazy's init feeds it whatever the
// appliance does, so it answers only for init and the kernel.
package watchdog

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"time"
)

// File holds the heartbeat on a device. It is in memory.
const File = "/run/boldbox-heartbeat"

// Seconds of silence before each step. They are counted, so no clock matters.
const (
	quitAfter   = 60 // which makes the Go runtime report where it was
	killAfter   = 65
	giveUpAfter = 120
)

// A Heart writes the heartbeat. It is not safe for concurrent use.
type Heart struct {
	file  *os.File
	beats uint64
}

// NewHeart returns a Heart that has beaten once.
func NewHeart(path string) (*Heart, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	h := &Heart{file: file}
	h.Beat()
	return h, nil
}

// Beat tells the watcher that this process is well.
func (h *Heart) Beat() {
	h.beats++
	_, _ = h.file.WriteAt(fmt.Appendf(nil, "%10d %20d\n", os.Getpid(), h.beats), 0) // a failed write counts as a missed beat
}

// Watch signals a process whose heartbeat has stopped, for its supervisor to start
// again. It returns if that brings no beat either: only a reboot is left.
func Watch(path string, signal func(pid int, s syscall.Signal)) {
	var last []byte
	for silence := 0; silence < giveUpAfter; {
		time.Sleep(time.Second)
		silence++
		if beat, _ := os.ReadFile(path); !bytes.Equal(beat, last) {
			last, silence = beat, 0
		}
		var pid int
		if _, err := fmt.Sscan(string(last), &pid); err != nil || pid <= 1 {
			continue
		}
		switch silence {
		case quitAfter:
			signal(pid, syscall.SIGQUIT)
		case killAfter:
			signal(pid, syscall.SIGKILL)
		}
	}
}
