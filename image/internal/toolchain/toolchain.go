// Package toolchain runs the go command such that its results depend only on
// the source and the Go release. Make a [Target], and call Build or Licences.
package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// A Target is a copy of this module, and the system to build it for.
type Target struct{ Dir, OS, Arch string }

// Build links programs that call themselves version.
func (t Target) Build(ctx context.Context, version, output string, packages ...string) error {
	link := "-ldflags=-s -w -X=github.com/boldbox/boldbox/internal/version.linked=" + version
	_, err := t.Go(ctx, slices.Concat([]string{"build", link, "-o", output}, packages)...)
	return err
}

// ModuleDir fetches a dependency if it must, and returns where it lies.
func (t Target) ModuleDir(ctx context.Context, module string) (string, error) {
	if _, err := t.Go(ctx, "mod", "download", module); err != nil {
		return "", err
	}
	return t.Go(ctx, "list", "-m", "-f", "{{.Dir}}", module)
}

// Go returns a command's output. It builds for the oldest processors of the
// target, such as the Cortex-A72, whatever the user's own settings say.
func (t Target) Go(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = t.Dir
	cmd.Env = append(cmd.Environ(), "GOOS="+t.OS, "GOARCH="+t.Arch, "GOARM64=v8.0", "GOAMD64=v1", "CGO_ENABLED=0",
		"GOEXPERIMENT=", "GOFIPS140=off", "GOWORK=off", "GOFLAGS=-mod=readonly -trimpath -buildvcs=false")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
