// Package keyboard reads navigation keys from Linux's evdev devices. Call Watch.
package keyboard

import (
	"context"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A Key is what a key press asks for.
type Key int

// The keys that navigate.
const (
	Up Key = iota + 1
	Down
	Left
	Right
	Home
	End
	Enter
	Back
)

// keys maps the codes of linux/input-event-codes.h. The keypad works whatever
// Num Lock says, so that a bare number pad or a slide clicker is enough.
var keys = map[uint16]Key{
	103: Up, 72: Up, // keypad 8
	108: Down, 80: Down, // keypad 2
	105: Left, 75: Left, 104: Left, // keypad 4, Page Up
	106: Right, 77: Right, 109: Right, 57: Right, // keypad 6, Page Down, space
	102: Home, 71: Home, // keypad 7
	107: End, 79: End, // keypad 1
	28: Enter, 96: Enter, // keypad Enter
	1: Back, 14: Back, // Escape, Backspace
}

// inputEvent is struct input_event on a 64-bit kernel.
type inputEvent struct {
	Time       [2]int64
	Type, Code uint16
	Value      int32 // for a key: 0 released, 1 pressed, 2 repeated
}

const (
	keyEvent     = 1
	pollInterval = 500 * time.Millisecond
)

// Watch reports the keys pressed on every keyboard in dir, which is /dev/input
// on the device, including those plugged in later, until ctx ends.
func Watch(ctx context.Context, dir string) <-chan Key {
	pressed := make(chan Key)
	go func() {
		var reading sync.Map
		for poll := time.Tick(pollInterval); ; {
			paths, _ := filepath.Glob(filepath.Join(dir, "event*")) // the pattern is valid
			for _, path := range paths {
				if _, busy := reading.LoadOrStore(path, true); !busy {
					go func() {
						defer reading.Delete(path)
						readDevice(ctx, path, pressed)
					}()
				}
			}
			select {
			case <-poll:
			case <-ctx.Done():
				return
			}
		}
	}()
	return pressed
}

// readDevice returns when the keyboard is unplugged.
func readDevice(ctx context.Context, path string, pressed chan<- Key) {
	device, err := os.Open(path)
	if err != nil {
		return
	}
	defer device.Close()
	defer context.AfterFunc(ctx, func() { device.Close() })()
	grab(device)
	for {
		key, err := nextKey(device)
		if err != nil {
			return
		}
		select {
		case pressed <- key:
		case <-ctx.Done():
			return
		}
	}
}

func nextKey(device io.Reader) (Key, error) {
	for {
		var event inputEvent
		if err := binary.Read(device, binary.NativeEndian, &event); err != nil {
			return 0, err
		}
		if key, ok := keys[event.Code]; ok && event.Type == keyEvent && event.Value != 0 {
			return key, nil
		}
	}
}
