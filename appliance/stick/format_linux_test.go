package stick

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzIdentify(f *testing.F) {
	for _, mark := range []string{"", "EXFAT   ", "NTFS    ", "mkfs.fat"} {
		f.Add(slices.Concat([]byte{0xEB, 0x58, 0x90}, []byte(mark), make([]byte, 499), []byte{0x55, 0xAA}))
	}
	f.Fuzz(func(t *testing.T, head []byte) {
		if found, err := identify(bytes.NewReader(head)); err == nil && !slices.Contains([]string{"vfat", "exfat", "ext4"}, found.driver) {
			t.Fatalf("it would mount as %q", found.driver)
		}
	})
}
