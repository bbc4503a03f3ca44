package soc

import (
	"math/bits"
	"testing"
	"unsafe"
)

// The words are in the order in which the Pi's vcmailbox prints them.
func TestMailboxMessages(t *testing.T) {
	type words [7]uint32
	if bits.UintSize == 64 && mailboxProperty != 0xc0086400 {
		t.Errorf("the ioctl is %#x", mailboxProperty)
	}
	if got := *(*words)(unsafe.Pointer(&throttledRequest)); got != (words{0x1c, 0, 0x30046, 4, 0, 0, 0}) {
		t.Errorf("the request is %#x", got)
	}
	for reply, good := range map[words]bool{
		{0x1c, 0x80000000, 0x30046, 4, 0x80000004, 0x50005, 0}: true,
		{0x1c, 0x80000000, 0x30046, 4, 0, 0, 0}:                false, // an unknown tag
		{0x1c, 0x80000000, 0x30046, 4, 0x80000000, 0, 0}:       false, // an empty answer
		{0x1c, 0x80000001, 0x30046, 4, 0x80000004, 0, 0}:       false, // a parsing error
	} {
		if got, err := (*message)(unsafe.Pointer(&reply)).answer(); (err == nil) != good || got != reply[5] {
			t.Errorf("%#x gave %#x, %v", reply, got, err)
		}
	}
}
