package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var (
	//go:embed requirements.txt
	requirements string
	//go:embed requirements-ants.txt
	antsRequirements string
)

// An installation is a Python environment in the user's cache folder.
type installation struct {
	folder, size, requirements string
	python                     string // once it is up to date
}

var (
	usualPeers = installation{folder: "boldbox-peers", size: "7 GB", requirements: requirements}
	// ANTsPy would hold the others back to an older NumPy and SciPy.
	antsPeers = installation{folder: "boldbox-peers-ants", size: "1 GB", requirements: antsRequirements}
)

// install returns a Python that has the peers.
func (i *installation) install(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil || i.python != "" {
		return i.python, err
	}
	environment := filepath.Join(cache, i.folder)
	python := filepath.Join(environment, "bin", "python")
	steps := [][]string{append([]string{python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"}, strings.Fields(i.requirements)...)}
	if _, err := os.Stat(python); err != nil {
		log.Printf("installing peers, about %s, in %s", i.size, environment)
		steps = append([][]string{{"python3", "-m", "venv", environment}}, steps...)
	}
	for _, step := range steps {
		if output, err := exec.CommandContext(ctx, step[0], step[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("installing the peers: %w\n%s", err, output)
		}
	}
	i.python = python
	return python, nil
}
