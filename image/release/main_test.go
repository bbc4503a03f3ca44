package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/trainer/simulate"
)

const (
	checkout = "../.."
	host     = runtime.GOOS + "/" + runtime.GOARCH
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnArchiveIsReproducibleAndDoesTheMainJobWithoutGo(t *testing.T) {
	need.CrossBuild(t)
	tar, sha256sum := need.Tool(t, "tar"), need.Tool(t, "sha256sum")
	work, dist, again := t.TempDir(), t.TempDir(), t.TempDir()
	in := func(dir string, command ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		if cmd.Dir, cmd.Stderr = dir, t.Output(); filepath.Base(command[0]) == "boldbox" {
			cmd.Env = []string{"BOLDBOX_HOME=home"} // and no PATH
		}
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	var listed bytes.Buffer
	must(t, run(t.Context(), &listed, checkout, dist, "v9.9.9", []string{host}))
	must(t, run(t.Context(), io.Discard, checkout, again, "v9.9.9", []string{host}))
	in(again, sha256sum, "-c", filepath.Join(dist, "SHA256SUMS"))

	archive := strings.TrimSpace(listed.String())
	in(work, tar, "-xf", archive)
	unpacked := filepath.Join(work, strings.TrimSuffix(filepath.Base(archive), ".tar.gz"))
	for name, want := range map[string]string{
		"LICENSE": "Apache", "CHANGELOG.md": "Changelog", "docs/clinic.md": "boldbox image",
		"licences.txt": "gonum.org/v1/plot", "licences-card.txt": "GNU GENERAL PUBLIC LICENSE",
	} {
		if text, err := os.ReadFile(filepath.Join(unpacked, name)); !bytes.Contains(text, []byte(want)) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}

	boldbox := filepath.Join(unpacked, "boldbox")
	if got := in(work, boldbox, "--version"); got != "boldbox v9.9.9\n" {
		t.Errorf("the version is %q", got)
	}
	must(t, simulate.New(simulate.Config{Subjects: 40, Regions: 30}).Write(filepath.Join(work, "scans")))
	in(work, boldbox, "train", "scans", "--labels", filepath.Join("scans", simulate.Table), "-o", "model.pack")
	scans, err := filepath.Glob(filepath.Join(work, "scans", "*.1D"))
	must(t, err)
	if table := in(work, boldbox, "score", "model.pack", scans[0]); !strings.Contains(table, ",ok,") {
		t.Errorf("no result in %q", table)
	}
	in(work, boldbox, "image", "--pack", "model.pack", "--site", "North", "-o", "north.img.gz")
	in(work, sha256sum, "-c", "north.img.gz.sha256")
}

func TestAVersionCannotHoldAPathOrAFlag(t *testing.T) {
	need.Tool(t, "git")
	repository := t.TempDir()
	must(t, exec.CommandContext(t.Context(), "git", "init", "-q", repository).Run())
	for _, version := range []string{"../v1", "v1 -X=a=b"} {
		if _, err := prepare(t.Context(), repository, t.TempDir(), version); err == nil || !strings.Contains(err.Error(), "cannot name a release") {
			t.Errorf("%q: got %v", version, err)
		}
	}
}
