package image

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

// licences joins the licence texts of Go, of the boot files and of every module
// that the programs link, each under the name and version that lead to its source.
func (w workspace) licences(ctx context.Context) ([]byte, error) {
	goLine, err := w.run(ctx, "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	const format = "{{with .Module}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}"
	packages := slices.AppendSeq(slices.Clone(programs), maps.Keys(bootFiles))
	modules, err := w.run(ctx, append([]string{"list", "-deps", "-f", format}, packages...)...)
	if err != nil {
		return nil, err
	}
	lines := append(strings.Split(modules, "\n"), strings.Replace(goLine, "\n", "\t", 1))
	slices.Sort(lines)

	var text []byte
	for _, line := range slices.Compact(lines) {
		module, dir, _ := strings.Cut(line, "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !licenceName.MatchString(entry.Name()) {
				continue
			}
			licence, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s ====\n\n%s\n", module, entry.Name(), licence)
		}
	}
	return text, nil
}
