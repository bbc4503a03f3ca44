//go:build linux

package rig

import (
	"fmt"
	"os"
)

// guestArguments builds the machine's Guest, and makes it the kernel's first program.
func (d *Device) guestArguments() []string {
	build := command(d.tb, "go", "build", "-ldflags=-s -w", "-trimpath", "-buildvcs=false", "-o", d.path("guest"),
		"github.com/boldbox/boldbox/"+d.Guest)
	build.Env, build.Stderr = append(build.Env, "GOARCH=arm64", "CGO_ENABLED=0"), d.tb.Output()
	check(d.tb, build.Run())
	program, err := os.ReadFile(d.path("guest"))
	check(d.tb, err)
	check(d.tb, os.WriteFile(d.path("initrd"), append(cpio("init", program), cpio("TRAILER!!!", nil)...), 0o600))
	return []string{"-initrd", d.path("initrd")}
}

// cpio returns an executable file as an entry of the kernel's initramfs format.
func cpio(name string, data []byte) []byte {
	align := func(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }
	entry := []byte("070701")
	for _, field := range []int{0, 0o100755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0} {
		entry = fmt.Appendf(entry, "%08x", field)
	}
	return align(append(align(append(entry, name+"\x00"...)), data...))
}
