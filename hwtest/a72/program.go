package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const instructionSize = 4

type instruction struct {
	function string
	text     string // as llvm-mca takes it
	target   uint64 // of a direct branch, or 0
}

// A program is a disassembly, by address.
type program map[uint64]instruction

var (
	heading   = regexp.MustCompile(`^[0-9a-f]+ <(.*)>:$`)
	statement = regexp.MustCompile(`^ *([0-9a-f]+):\s+(.*?)(?:0x([0-9a-f]+) <.*>)?$`)
	branch    = regexp.MustCompile(`^(b|b\.\w+|bl|blr|br|ret|cbn?z|tbn?z)\b`)
	call      = regexp.MustCompile(`^bl(r?)\b`)
	vector    = regexp.MustCompile(`\b(v\d+\.|q\d+)`)
)

func (i instruction) branches() bool { return branch.MatchString(i.text) }
func (i instruction) isVector() bool { return vector.MatchString(i.text) }

// buildGuest compiles the guest for the Pi, and disassembles it.
func buildGuest(ctx context.Context, path string) (program, error) {
	const module = "github.com/boldbox/boldbox"
	folder, err := output(exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", module+"/internal/parallel"))
	if err != nil {
		return nil, err
	}
	if err := writeOverlay(path+".overlay", filepath.Join(strings.TrimSpace(string(folder)), "parallel.go")); err != nil {
		return nil, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-overlay", path+".overlay", "-o", path, module+"/hwtest/a72/guest")
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	if _, err := output(build); err != nil {
		return nil, err
	}
	listing, err := output(exec.CommandContext(ctx, "llvm-objdump", "--disassemble", "--no-show-raw-insn", path))
	return parseListing(string(listing)), err
}

func parseListing(listing string) program {
	code, function := program{}, ""
	for line := range strings.SplitSeq(listing, "\n") {
		if match := heading.FindStringSubmatch(line); match != nil {
			function = strings.TrimSuffix(match[1][strings.LastIndex(match[1], "/")+1:], ".abi0")
		} else if match := statement.FindStringSubmatch(line); match != nil {
			i := instruction{function: function, text: match[2]}
			if match[3] != "" {
				i.text += "."
				if i.branches() {
					i.target = hexadecimal(match[3])
				}
			}
			// llvm-mca cannot see into a call, and charges it 100 cycles. A trace has the callee.
			i.text = call.ReplaceAllString(i.text, "b$1")
			code[hexadecimal(match[1])] = i
		}
	}
	return code
}

// entry returns a function's first address, or 0 if it was not linked.
func (p program) entry(function string) uint64 {
	for address, i := range p {
		if i.function == function && p[address-instructionSize].function != function {
			return address
		}
	}
	return 0
}

// hexadecimal is for digits that a pattern has matched.
func hexadecimal(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 16, 64)
	return n
}

func output(command *exec.Cmd) ([]byte, error) {
	var complaints strings.Builder
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command.Args[0], err, &complaints)
	}
	return out, nil
}
