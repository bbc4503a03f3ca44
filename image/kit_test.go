package image

import (
	"bytes"
	"debug/buildinfo"
	"io/fs"
	"strings"
	"testing"

	"github.com/boldbox/boldbox"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func TestTheEmbeddedSourceHasAllThatTheProgramsImport(t *testing.T) {
	packages, err := onPi("..").Go(t.Context(), append([]string{"list", "-deps"}, programs...)...)
	must(t, err)
	for name := range strings.FieldsSeq(packages) {
		if dir, ours := strings.CutPrefix(name, "github.com/boldbox/boldbox/"); ours {
			if _, err := fs.Stat(boldbox.Source, dir); err != nil {
				t.Errorf("add %s to the embed line in source.go", dir)
			}
		}
	}
}

func TestKitsAreReproducibleAndCarryTheirLicences(t *testing.T) {
	need.CrossBuild(t)
	kit, err := BuildKit(t.Context(), boldbox.Source, "v1")
	must(t, err)
	// The user's own settings must not reach the card.
	t.Setenv("GOARM64", "v9.0")
	t.Setenv("GOFLAGS", "-tags=noasm")
	again, err := BuildKit(t.Context(), boldbox.Source, "v1")
	must(t, err)
	if !bytes.Equal(kit.Init, again.Init) || !bytes.Equal(kit.Appliance, again.Appliance) {
		t.Error("two builds gave different programs")
	}

	want := []string{"boldbox: LICENSE", "LICENSE.broadcom", "LICENSE.linux", "raspberrypi/linux/archive", "LICENSE-SIL", "Baekmuk License"}
	for _, program := range [][]byte{kit.Init, kit.Appliance, kit.DHCP} {
		info, err := buildinfo.Read(bytes.NewReader(program))
		must(t, err)
		for _, module := range info.Deps {
			want = append(want, module.Path+" "+module.Version)
		}
	}
	for _, name := range want {
		if !bytes.Contains(kit.Boot["licences.txt"], []byte(name)) {
			t.Errorf("licences.txt lacks %s", name)
		}
	}
}

func TestBuildKitSaysThatItNeedsGo(t *testing.T) {
	t.Setenv("PATH", "")
	if _, err := BuildKit(t.Context(), boldbox.Source, "v1"); err == nil || !strings.Contains(err.Error(), "needs Go") {
		t.Errorf("got %v", err)
	}
}
