// Command asmgen writes package kernel's assembly into the current folder.
// Run it with go generate.
package main

import (
	"log"
	"os"

	"github.com/boldbox/boldbox/kernel/internal/asmgen/neon"
	"github.com/boldbox/boldbox/kernel/internal/asmgen/x86"
)

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(name, text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func generate() (map[string][]byte, error) {
	amd64, err := x86.Generate()
	return map[string][]byte{"simd_amd64.s": amd64, "simd_arm64.s": neon.Generate()}, err
}
