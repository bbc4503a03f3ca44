package image

import (
	"io/fs"
	"testing/fstest"

	"github.com/boldbox/boldbox/image/internal/squashfs"
	"github.com/boldbox/boldbox/internal/appliance/settings"
)

// Root returns the root file system. It is the same for every site, and the same
// kit always gives the same bytes.
func (k *Kit) Root() ([]byte, error) {
	tree := fstest.MapFS{
		"gokrazy/init":     {Data: k.Init, Mode: 0o555},
		"gokrazy/dhcp":     {Data: k.DHCP, Mode: 0o555},
		"user/boldbox":     {Data: k.Appliance, Mode: 0o555},
		"etc/licences.txt": {Data: k.Boot[LicencesFile], Mode: 0o444}, // An update brings no boot files.
		"etc/hostname":     {Data: []byte("boldbox"), Mode: 0o444},    // gokrazy would keep a newline
		"etc/hosts":        {Data: []byte("127.0.0.1 localhost\n::1 localhost\n"), Mode: 0o444},
		// Without this link gokrazy hides /etc under an empty file system.
		"etc/resolv.conf": {Data: []byte("/tmp/resolv.conf"), Mode: fs.ModeSymlink | 0o777},
		"var":             {Data: []byte("/perm/var"), Mode: fs.ModeSymlink | 0o777},
	}
	for _, mountPoint := range []string{settings.BootMount, "/dev", "/mnt", "/perm", "/proc", "/run", "/sys", "/tmp"} {
		tree[mountPoint[1:]] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
	}
	return squashfs.Format(tree)
}
