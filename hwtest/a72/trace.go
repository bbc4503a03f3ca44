package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// QEMU's own log takes hours over a raw run's billions of instructions, and its plugins must be in C.
//
//go:embed plugin/sample.c
var pluginSource string

// The guest calls these empty functions to say where it is.
const (
	traceMark = "main.mark"  // before and after all that counts
	stageMark = "main.stage" // at the start of each stage, whose name it prints
	loopMark  = "parallel.beginLoop"
	itemMark  = "parallel.beginItem"
	endMark   = "parallel.endLoop"
)

// An event is a sample of what was running, or a call of one of the marks.
type event struct {
	address uint64
	isMark  bool
	// Since the event before, these ran, and those moved to or from memory.
	instructions, bytes float64
}

// A block is a run of instructions that QEMU executed in one go.
type block struct {
	start  uint64
	length int
}

// A trace is what the guest did from its first mark to its second.
type trace struct {
	events  []event
	windows []window
	stages  []string
}

// A window is some instructions in a row, which began after that event.
type window struct {
	event  int
	blocks []block
}

func record(ctx context.Context, guest string, code program, args ...string) (*trace, error) {
	plugin, path := guest+".so", guest+".log"
	if err := buildPlugin(ctx, plugin); err != nil {
		return nil, err
	}
	plugin += ",out=" + path
	for _, mark := range []string{traceMark, stageMark, loopMark, itemMark, endMark} {
		plugin += fmt.Sprintf(",mark=%x", code.entry(mark))
	}
	qemu := exec.CommandContext(ctx, "qemu-aarch64", append([]string{"-cpu", "cortex-a72", "-plugin", plugin, guest}, args...)...)
	// QEMU's A72 has the cryptography extension, which the Pi 4's lacks.
	qemu.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", cores), "GODEBUG=asyncpreemptoff=1,cpu.aes=off,cpu.pmull=off,cpu.sha1=off,cpu.sha2=off")
	stages, err := output(qemu)
	if err != nil {
		return nil, err
	}
	log, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	t, err := parseTrace(log, code)
	if err == nil {
		t.stages = strings.Split(string(stages), "\n")
	}
	return t, err
}

func buildPlugin(ctx context.Context, path string) error {
	text, err := output(exec.CommandContext(ctx, "qemu-aarch64", "--version"))
	if err != nil {
		return err
	}
	var release int
	if _, err := fmt.Sscanf(string(text), "qemu-aarch64 version %d", &release); err != nil {
		return fmt.Errorf("QEMU's version: %w", err)
	}
	version := 1
	if release >= 9 { // it takes no older plugin, though the calls that this one makes are the same
		version = 2
	}
	cc := exec.CommandContext(ctx, "cc", "-O2", "-shared", "-fPIC", fmt.Sprint("-DAPI_VERSION=", version), fmt.Sprint("-DWINDOW_LENGTH=", windowLength), "-o", path, "-x", "c", "-")
	cc.Stdin = strings.NewReader(pluginSource)
	_, err = output(cc)
	return err
}

// parseTrace reads the log that plugin/sample.c describes.
func parseTrace(log io.Reader, code program) (*trace, error) {
	var instructions, bytes float64
	t, lines := &trace{}, bufio.NewScanner(log)
	for lines.Scan() {
		switch fields := strings.Fields(lines.Text()); {
		case len(fields) > 0 && fields[0] == "w":
			w := window{event: len(t.events) - 1}
			for rest := fields[1:]; len(rest) >= 2; rest = rest[2:] {
				w.blocks = append(w.blocks, block{hexadecimal(rest[0]), int(hexadecimal(rest[1]))})
			}
			t.windows = append(t.windows, w)
		case len(fields) == 4:
			e := event{hexadecimal(fields[3]), fields[0] == "m", float64(hexadecimal(fields[1])) - instructions, float64(hexadecimal(fields[2])) - bytes}
			t.events, instructions, bytes = append(t.events, e), instructions+e.instructions, bytes+e.bytes
			if len(t.events) > 1 && e.isMark && code[e.address].function == traceMark {
				return t, nil
			}
		}
	}
	return nil, errors.Join(errors.New("the trace ended before its second mark"), lines.Err())
}
