package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/boldbox/boldbox/image/internal/toolchain"
	"github.com/boldbox/boldbox/internal/durable"
)

// manual is what an archive takes from the source.
var manual = []string{"README.md", "CHANGELOG.md", "LICENSE", "docs"}

// writeArchive returns the path of the archive for a system, such as linux/amd64.
func (r *release) writeArchive(ctx context.Context, output, system string) (string, error) {
	goos, goarch, ok := strings.Cut(system, "/")
	if !ok {
		return "", errors.New("a system is named like linux/amd64")
	}
	program, extension, write := "boldbox", ".tar.gz", writeTarGz
	if goos == "windows" {
		program, extension, write = "boldbox.exe", ".zip", writeZip
	}
	folder := strings.Join([]string{"boldbox", r.version, strings.Replace(goos, "darwin", "macos", 1), goarch}, "-")
	tree, err := r.contents(ctx, toolchain.Target{Dir: r.dir, OS: goos, Arch: goarch}, folder, program)
	if err != nil {
		return "", err
	}
	var archive bytes.Buffer
	if err := write(&archive, tree); err != nil {
		return "", err
	}
	name := filepath.Join(output, folder+extension)
	return name, durable.Replace(name, archive.Bytes(), 0o644)
}

func (r *release) contents(ctx context.Context, target toolchain.Target, folder, program string) (fs.FS, error) {
	const command = "./cmd/boldbox"
	if err := target.Build(ctx, r.version, program, command); err != nil {
		return nil, err
	}
	licences, err := target.Licences(ctx, command)
	if err != nil {
		return nil, err
	}
	tree, source := fstest.MapFS{}, os.DirFS(r.dir)
	add := func(name string, data []byte, mode fs.FileMode) {
		tree[path.Join(folder, name)] = &fstest.MapFile{Data: data, Mode: mode, ModTime: r.date}
	}
	add(".", nil, fs.ModeDir|0o755)
	add("licences.txt", licences, 0o644)
	add("licences-card.txt", r.cardLicences, 0o644)
	for _, root := range append([]string{program}, manual...) {
		err := fs.WalkDir(source, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				add(name, nil, fs.ModeDir|0o755)
				return err
			}
			data, err := fs.ReadFile(source, name)
			add(name, data, 0o644)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	tree[path.Join(folder, program)].Mode = 0o755
	return tree, nil
}

func writeTarGz(w io.Writer, tree fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(tree), archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, tree fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(tree), archive.Close())
}
