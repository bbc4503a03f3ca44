package boldbox

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers may each import those before them, and the folders that stand apart.
var (
	layers = []string{"kernel", "connectome", "modelpack", "trainer", "fl-uplink", "appliance", "image"}
	apart  = []string{"sensors", "display"}
)

func mayImport(folder, imported string) bool {
	rank := slices.Index(layers, imported)
	switch {
	case imported == folder:
		return true
	case slices.Contains(apart, folder):
		return rank >= 0 && rank < slices.Index(layers, "trainer")
	case slices.Contains(apart, imported):
		return slices.Index(layers, folder) >= slices.Index(layers, "modelpack")
	}
	return rank >= 0 && rank < slices.Index(layers, folder)
}

// folderOf returns the top-level folder that a package belongs to: "trainer"
// for internal/trainer/nn too. Shared code directly in internal has none.
func folderOf(dir string) string {
	rest, internal := strings.CutPrefix(dir, "internal/")
	top, _, nested := strings.Cut(rest, "/")
	if internal && !nested {
		return ""
	}
	return top
}

// A goPackage is what the source files of one directory declare.
type goPackage struct {
	name    string
	imports []string // of this module
}

// The files are parsed and not listed, so that those of every system count.
func parsePackages(t *testing.T) map[string]goPackage {
	t.Helper()
	packages := map[string]goPackage{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		p := packages[path.Dir(name)]
		p.name = file.Name.Name
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/boldbox/boldbox/"); ours {
				p.imports = append(p.imports, imported)
			}
		}
		packages[path.Dir(name)] = p
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

func TestImportsPointOneWay(t *testing.T) {
	packages := parsePackages(t)
	var check func(from, through string)
	check = func(from, through string) {
		for _, imported := range packages[through].imports {
			if folderOf(imported) == "" {
				check(from, imported) // shared code must not be a way round the rule
			} else if !mayImport(folderOf(from), folderOf(imported)) {
				t.Errorf("%s depends on %s", from, imported)
			}
		}
	}
	for dir := range packages {
		if slices.Contains(slices.Concat(layers, apart), folderOf(dir)) {
			check(dir, dir)
		}
	}
}

func TestFewPackagesArePublic(t *testing.T) {
	packages := parsePackages(t)
	maps.DeleteFunc(packages, func(dir string, p goPackage) bool {
		return p.name == "main" || slices.Contains(strings.Split(dir, "/"), "internal")
	})
	if len(packages) > 30 {
		t.Errorf("%d packages can be imported: %v", len(packages), slices.Sorted(maps.Keys(packages)))
	}
}
