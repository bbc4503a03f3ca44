package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// otherNotices are what some modules keep under other names.
var otherNotices = map[string][]string{
	// Where the kernel's source is, and how it was changed and configured.
	"github.com/gokrazy/kernel.rpi":        {"_build/*"},
	"github.com/golang/freetype":           {"licenses/ftl.txt"},
	"github.com/hajimehoshi/bitmapfont/v3": {"README.md"}, // the fonts' own terms
	"gonum.org/v1/gonum":                   {"THIRD_PARTY_LICENSES/*"},
}

// Licences joins the licence texts of Go and of all that the packages link, each
// under the name and version that lead to its source.
func (t Target) Licences(ctx context.Context, packages ...string) ([]byte, error) {
	goLines, err := t.Go(ctx, "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	const format = "{{if .Module}}{{.Module.Path}}\t{{.Module.Version}}\t{{.Module.Dir}}\t{{.ImportPath}}{{end}}"
	lines, err := t.Go(ctx, append([]string{"list", "-deps", "-f", format}, packages...)...)
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{}
	for line := range strings.SplitSeq(lines+"\nGo\t"+strings.Replace(goLines, "\n", "\t", 1)+"\tGo", "\n") {
		fields := strings.Split(line, "\t")
		module, version, files := fields[0], fields[1], os.DirFS(fields[2])
		names, err := notices(files, path.Clean("."+strings.TrimPrefix(fields[3], module)), otherNotices[module])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
		for _, name := range names {
			if texts[strings.TrimSpace(module+" "+version)+": "+name], err = fs.ReadFile(files, name); err != nil {
				return nil, err
			}
		}
	}
	var joined []byte
	for _, title := range slices.Sorted(maps.Keys(texts)) {
		joined = fmt.Appendf(joined, "==== %s ====\n\n%s\n", title, texts[title])
	}
	return joined, nil
}

// notices lists the licences in a package's folder and those above it, and the matches of patterns.
func notices(module fs.FS, dir string, patterns []string) (names []string, err error) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(module, pattern)
		if matches == nil {
			return nil, fmt.Errorf("its notices are no longer in %s", pattern)
		}
		names = append(names, matches...)
	}
	for ; ; dir = path.Dir(dir) {
		entries, err := fs.ReadDir(module, dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && licenceName.MatchString(name) && path.Ext(name) != ".go" {
				names = append(names, path.Join(dir, name))
			}
		}
		if dir == "." {
			return names, nil
		}
	}
}
