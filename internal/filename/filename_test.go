package filename

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	for raw, want := range map[string]string{
		"café/50%.1D": "café/50%.1D", "caf%C3%A9 a%20b": "caf%C3%A9 a%20b", "100%25": "100%25", "%2E%2E%2F%E9": "%2E%2E%2F%E9",
		"5%/caf\xe9 5%": "5%/caf%E9 5%25", "caf%E9": "caf%25E9", "caf%25E9": "caf%2525E9",
	} {
		if got := Text(raw); got != want || Raw(got) != raw {
			t.Errorf("%q became %q and then %q, want %q", raw, got, Raw(got), want)
		}
	}
}

func TestNoTwoPathsShareAName(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"%", "25", "E9", "%E9", "%C3", "%A9", "\xe9", "\xc3", "\xa9", "/", "a", "\uFFFD"}))
	rapid.Check(t, func(t *rapid.T) {
		raw := strings.Join(pieces.Draw(t, "pieces"), "")
		if text := Text(raw); !utf8.ValidString(text) || Raw(text) != raw {
			t.Fatalf("%q became %q and then %q", raw, text, Raw(text))
		}
	})
}

func TestEveryFileCanBeRead(t *testing.T) {
	top := t.TempDir()
	if err := os.Mkdir(filepath.Join(top, "\xfc"), 0o755); err != nil {
		t.Skip("this file system takes only UTF-8:", err)
	}
	want := map[string]string{"%FC/%E9": "\xe9", "%FC/%E8": "\xe8", "%FC/%25E9": "%E9", "%FC/é": "é"}
	for _, name := range want {
		if err := os.WriteFile(filepath.Join(top, "\xfc", name), []byte(name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	for _, fsys := range []fs.FS{Dir(top), Root(root)} {
		got := map[string]string{}
		err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(fsys, name)
			got[name] = string(content)
			return err
		})
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("read %q, with error %v", got, err)
		}
	}
}
