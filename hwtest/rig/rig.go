//go:build linux

// Package rig runs a card's image under QEMU, for tests.
//
// [Boot] switches a device on and [NewStick] makes a stick for it. The methods of
// [Device] do what a person at the device can, and fail the test if they cannot.
// QEMU does not run the Pi's firmware, so the rig plays that part: it takes the
// kernel, its command line and the device tree from the card.
package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boldbox/boldbox/hwtest/need"
)

const (
	qemu = "qemu-system-aarch64"
	// patience bounds every wait. It is long, since a busy host emulates slowly.
	patience = 9 * time.Minute
)

// Device is a running machine.
type Device struct {
	tb      testing.TB
	board   Board
	dir     string
	process *os.Process
	exited  chan struct{}
	stderr  bytes.Buffer // QEMU's; read only once it has exited

	commands *json.Encoder
	replies  *json.Decoder
	seen     int // bytes of the console that WaitFor has passed
}

// Boot switches on a board with the card in it. The device writes to the image,
// so a later Boot sees what an earlier one left. Its network reaches nothing,
// and its power is cut when the test ends.
func Boot(tb testing.TB, board Board, card string) *Device {
	tb.Helper()
	board.Need(tb)
	d := &Device{tb: tb, board: board, dir: tb.TempDir(), exited: make(chan struct{})}
	args := append(d.boardArguments(card),
		"-kernel", d.extract(card, "vmlinuz"),
		"-display", "none", "-no-reboot", "-qmp", "stdio",
		"-device", "usb-kbd", "-netdev", "user,id=net,restrict=on",
		"-serial", "file:"+d.path("console"))

	cmd := exec.Command(need.Tool(tb, qemu), args...)
	cmd.Stderr = &d.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that times out runs no cleanup
	stdin, err := cmd.StdinPipe()
	check(tb, err)
	stdout, err := cmd.StdoutPipe()
	check(tb, err)
	check(tb, cmd.Start())
	d.process, d.commands, d.replies = cmd.Process, json.NewEncoder(stdin), json.NewDecoder(stdout)
	go func() {
		_ = cmd.Wait() // being killed is its usual end
		close(d.exited)
	}()
	tb.Cleanup(func() {
		d.CutPower()
		tb.Logf("QEMU took %.0f s of processor time", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
		if tb.Failed() {
			console := d.Console()
			tb.Logf("%s\nend of the console:\n%s", &d.stderr, console[max(0, len(console)-4000):])
		}
	})
	d.execute("qmp_capabilities", object{})
	return d
}

// CutPower stops the device at once, with nothing flushed by the guest.
func (d *Device) CutPower() {
	_ = d.process.Kill() // fails only if it has exited
	<-d.exited
}

// Console returns all that the kernel's console has shown.
func (d *Device) Console() string {
	text, _ := os.ReadFile(d.path("console")) // absent until QEMU is up
	return string(text)
}

// WaitFor returns the next console line that holds the text. Each call goes on
// from the line that the one before it found.
func (d *Device) WaitFor(text string) (found string) {
	d.tb.Helper()
	d.Until("the console shows "+text, func() bool {
		for line := range strings.Lines(d.Console()[d.seen:]) {
			if !strings.HasSuffix(line, "\n") {
				break
			}
			d.seen += len(line)
			if strings.Contains(line, text) {
				found = strings.TrimSpace(line)
				return true
			}
		}
		return false
	})
	return found
}

// Until waits for a condition, and fails if the device stops first.
func (d *Device) Until(what string, holds func() bool) {
	d.tb.Helper()
	timeout := time.After(patience)
	for !holds() {
		select {
		case <-d.exited:
			d.tb.Fatalf("the device stopped before %s", what)
		case <-timeout:
			d.tb.Fatalf("waited %v until %s", patience, what)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Press presses keys together and lets them go. They have QEMU's names, such as
// "right", "ret", "esc" and "ctrl".
func (d *Device) Press(keys ...string) {
	d.tb.Helper()
	var codes []object
	for _, key := range keys {
		codes = append(codes, object{"type": "qcode", "data": key})
	}
	d.execute("send-key", object{"keys": codes})
}

type object = map[string]any

func (d *Device) execute(command string, arguments object) {
	d.tb.Helper()
	check(d.tb, d.try(command, arguments))
}

// try runs one command of the QEMU Machine Protocol, and returns its refusal.
func (d *Device) try(command string, arguments object) error {
	d.tb.Helper()
	check(d.tb, d.commands.Encode(object{"execute": command, "arguments": arguments}))
	for { // past the greeting and any events
		var reply struct {
			Return json.RawMessage
			Error  *struct{ Desc string }
		}
		check(d.tb, d.replies.Decode(&reply))
		if reply.Error != nil {
			return fmt.Errorf("%s: %s", command, reply.Error.Desc)
		}
		if reply.Return != nil {
			return nil
		}
	}
}

func (d *Device) path(name string) string { return filepath.Join(d.dir, name) }

func run(tb testing.TB, tool string, args ...string) string {
	tb.Helper()
	out, err := exec.CommandContext(tb.Context(), need.Tool(tb, tool), args...).CombinedOutput()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", tool, err, out)
	}
	return string(out)
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
