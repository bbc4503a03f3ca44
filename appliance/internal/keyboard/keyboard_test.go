package keyboard

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestKeysOfAKeyboardPluggedInLater(t *testing.T) {
	dir := t.TempDir()
	const scanCode, letterA, down, enter = 4, 30, 108, 28
	events, err := binary.Append(nil, binary.NativeEndian, []inputEvent{
		{Type: scanCode, Code: enter, Value: 1},
		{Type: keyEvent, Code: letterA, Value: 1},
		{Type: keyEvent, Code: down, Value: 1},
		{Type: keyEvent, Code: down, Value: 2},
		{Type: keyEvent, Code: down, Value: 0},
		{Type: keyEvent, Code: enter, Value: 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		pressed := Watch(t.Context(), dir)
		time.Sleep(3 * time.Second)
		if err := os.WriteFile(filepath.Join(dir, "event3"), events, 0o600); err != nil {
			t.Fatal(err)
		}
		for i, want := range []Key{Down, Down, Enter} {
			if got := <-pressed; got != want {
				t.Errorf("key %d is %v, want %v", i, got, want)
			}
		}
	})
}
