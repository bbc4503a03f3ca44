package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/kernel/internal/asmgen/neon"
)

func TestAssemblyIsCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("..", "..", name))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(got, want) {
			t.Errorf("%s is out of date: run go generate ./kernel", name)
		}
	}
}

func TestNEONWordsAgreeWithBinutils(t *testing.T) {
	assembler, object := need.Tool(t, "aarch64-linux-gnu-as"), filepath.Join(t.TempDir(), "words.o")
	words := regexp.MustCompile(`WORD \$0x(\w+) // (.*\n)`).FindAllStringSubmatch(string(neon.Generate()), -1)
	var source strings.Builder
	for _, word := range words {
		source.WriteString(word[2])
	}
	assemble := exec.CommandContext(t.Context(), assembler, "-mcpu=cortex-a72", "-o", object)
	assemble.Stdin = strings.NewReader(source.String())
	if output, err := assemble.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	file, err := elf.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code, err := file.Section(".text").Data()
	if err != nil || len(words) == 0 || len(code) != 4*len(words) {
		t.Fatalf("%d bytes for %d words: %v", len(code), len(words), err)
	}
	for i, word := range words {
		if want := fmt.Sprintf("%08x", binary.LittleEndian.Uint32(code[4*i:])); word[1] != want {
			t.Errorf("encoded %s, want %s, for %s", word[1], want, word[2])
		}
	}
}
