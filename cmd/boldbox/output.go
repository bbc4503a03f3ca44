package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/boldbox/boldbox/internal/durable"
)

// checkOutput makes sure, before long work, that path can be written and is
// none of the inputs. An empty path is an output that was not asked for.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if existing, err := os.Stat(path); err == nil {
		if !existing.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file: name the file to write", path)
		}
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("%s is an input, and would be overwritten", path)
			}
		}
	}
	if _, err := os.Readlink(path); err == nil {
		return fmt.Errorf("%s is a link: name the file itself", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".boldbox-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	probe.Close()
	return os.Remove(probe.Name())
}

// An output is a file that a flag names.
type output struct{ flag, path string }

// checkOutputs is checkOutput for several, which must differ. macOS and Windows do not tell names apart by case.
func checkOutputs(outputs []output, inputs ...string) error {
	flags := map[string]string{}
	for _, o := range outputs {
		if o.path == "" {
			continue
		}
		whole, err := filepath.Abs(o.path)
		if err := cmp.Or(err, checkOutput(o.path, inputs...)); err != nil {
			return err
		}
		whole = strings.ToLower(whole)
		if earlier, named := flags[whole]; named {
			return fmt.Errorf("%s and %s both name %s", earlier, o.flag, o.path)
		}
		flags[whole] = o.flag
	}
	return nil
}

// writeOutput writes a whole file or none. An empty path is an output that was not asked for.
func writeOutput(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := durable.Replace(path, content.Bytes(), 0o644); err != nil {
		return err
	}
	notify("wrote %s", path)
	return nil
}
