// Package need finds the outside tools and data that some tests use.
//
// A test that lacks a tool skips with the reason, and fails instead under
// CI=true. Real scans are never part of a checkout, so their absence only skips.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tool returns the path of a program on PATH.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(tb, "needs "+name+" on PATH")
	}
	return path
}

// Python returns the interpreter named by $BOLDBOX_PYTHON, once it has found
// the modules there.
func Python(tb testing.TB, modules ...string) string {
	tb.Helper()
	python := os.Getenv("BOLDBOX_PYTHON")
	reason := "needs $BOLDBOX_PYTHON to name a Python with " + strings.Join(modules, ", ")
	if python == "" {
		missing(tb, reason)
	}
	const probe = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	if exec.CommandContext(tb.Context(), python, append([]string{"-c", probe}, modules...)...).Run() != nil {
		missing(tb, reason)
	}
	return python
}

// Flower returns the interpreter named by $BOLDBOX_FLOWER. Flower has an
// environment of its own, since its protobuf clashes with the other peers'.
func Flower(tb testing.TB) string {
	tb.Helper()
	python := os.Getenv("BOLDBOX_FLOWER")
	if _, err := os.Stat(filepath.Join(filepath.Dir(python), "flower-superlink")); err != nil {
		missing(tb, "needs $BOLDBOX_FLOWER to name the Python of an environment with flwr")
	}
	return python
}

// ABIDE returns a path inside the Preprocessed Connectomes Project tree at
// $BOLDBOX_ABIDE.
func ABIDE(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv("BOLDBOX_ABIDE")
	if root == "" {
		tb.Skip("needs real scans: set $BOLDBOX_ABIDE to a Preprocessed Connectomes Project tree")
	}
	path := filepath.Join(append([]string{root}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("needs real data: %v", err)
	}
	return path
}

// Confounds returns the paths of the real fMRIPrep tables in the subfolders of $BOLDBOX_CONFOUNDS.
func Confounds(tb testing.TB) []string {
	tb.Helper()
	root := os.Getenv("BOLDBOX_CONFOUNDS")
	tables, _ := filepath.Glob(filepath.Join(root, "*", "*_desc-confounds_*.tsv"))
	if root == "" || len(tables) == 0 {
		tb.Skip("needs real confounds: set $BOLDBOX_CONFOUNDS to a folder whose subfolders hold fMRIPrep's tables")
	}
	return tables
}

// CrossBuild skips a test that fetches the Pi's kernel and compiles the card's programs, except in CI.
func CrossBuild(tb testing.TB) {
	tb.Helper()
	if os.Getenv("CI") != "true" {
		tb.Skip("fetches the kernel and cross-compiles: set CI=true")
	}
}

func missing(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}

// Raw returns a path among the real scanner exports in $BOLDBOX_RAW.
func Raw(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv("BOLDBOX_RAW")
	if root == "" {
		tb.Skip("needs real scanner exports: set $BOLDBOX_RAW")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}
