//go:build linux

// Package rig runs a card's image under QEMU, for tests.
//
// [Boot] switches a device on and [NewStick] makes a stick for it. The methods of
// [Device] do what a person at the device can, and fail the test if they cannot.
// QEMU does not run the Pi's firmware, so the rig plays that part: it takes the
// kernel, its command line and the device tree from the card.
package rig

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

const qemu = "qemu-system-aarch64"

// patience bounds every wait. It is long, since a busy host emulates slowly.
var patience = flag.Duration("patience", 5*time.Minute, "how long to wait for an emulated device")

// Machine is the hardware to emulate. Pi4 heeds only the monitor's size and the sticks.
type Machine struct {
	Board     Board
	Monitor   Monitor
	Sticks    []*Stick // in their ports at power-on
	MiB       int      // of memory; 960 if zero
	CardSpeed Speed
	Guest     string // a program to run beside the card's, such as "hwtest/rig/probe"
	Uplink    int    // a port of the host's loopback, which the device reaches at UplinkAddress

	SecondMonitor Monitor // only beside a first
}

// Device is a running machine.
type Device struct {
	Machine
	tb        testing.TB
	dir       string
	arguments []string
	process   *os.Process
	exited    chan struct{}
	spent     time.Duration // by QEMU; read only once it has exited

	commands *json.Encoder
	replies  *json.Decoder
	seen     int // bytes of the console that WaitFor has passed
}

// Boot switches on a machine with the card in it. The device writes to the image,
// so a later Boot sees what an earlier one left. Its network reaches nothing
// but Machine.Uplink, and its power is cut when the test ends.
func Boot(tb testing.TB, m Machine, card string) *Device {
	tb.Helper()
	m.Board.Need(tb)
	d := &Device{Machine: m, tb: tb, dir: tb.TempDir()}
	d.arguments = append(d.boardArguments(card),
		"-kernel", d.extract(card, "vmlinuz"),
		"-display", "none", "-no-reboot", "-S", "-qmp", "stdio",
		"-device", "usb-kbd", "-netdev", d.network(),
		"-serial", "file:"+d.path("console"))
	d.switchOn()
	tb.Cleanup(func() {
		d.CutPower()
		tb.Logf("QEMU took %.0f s of processor time", d.spent.Seconds())
		d.explainFailure()
	})
	return d
}

func (d *Device) switchOn() {
	tb := d.tb
	tb.Helper()
	d.exited, d.seen = make(chan struct{}), 0
	cmd := exec.Command(need.Tool(tb, qemu), d.arguments...)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that times out runs no cleanup
	stdin, err := cmd.StdinPipe()
	check(tb, err)
	stdout, err := cmd.StdoutPipe()
	check(tb, err)
	check(tb, cmd.Start())
	d.process, d.commands, d.replies = cmd.Process, json.NewEncoder(stdin), json.NewDecoder(stdout)
	go func() {
		_ = cmd.Wait() // being killed is its usual end
		d.spent += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		close(d.exited)
	}()
	d.execute("qmp_capabilities", object{})
	for _, s := range d.Sticks {
		d.Plug(s)
	}
	d.execute("cont", object{})
}

func (d *Device) explainFailure() {
	if d.tb.Failed() {
		console := d.Console()
		d.tb.Logf("end of the console:\n%s", console[max(0, len(console)-2500):])
	}
}

// Lend makes the device report to a subtest, until that calls back.
func (d *Device) Lend(tb testing.TB) (back func()) {
	owner := d.tb
	d.tb = tb
	return func() {
		d.explainFailure()
		d.tb = owner
	}
}

// Restart cuts the power and restores it. The console starts afresh, and only
// Machine.Sticks are in the ports.
func (d *Device) Restart() {
	d.tb.Helper()
	d.CutPower()
	d.switchOn()
}

// CutPower stops the device at once, with nothing flushed by the guest.
func (d *Device) CutPower() {
	_ = d.process.Kill() // fails only if it has exited
	<-d.exited
}

// CopyCard returns a copy of an image for one test to boot. It takes no more
// room than the image's data, and none where the host can share blocks.
func CopyCard(tb testing.TB, image string) string {
	tb.Helper()
	card := filepath.Join(tb.TempDir(), "card.img")
	run(tb, "cp", "--reflink=auto", image, card)
	return card
}

// Written returns how many bytes Virt has sent to its card since power-on.
func (d *Device) Written() (bytes int64) {
	d.tb.Helper()
	var disks []struct {
		Qdev  string
		Stats struct {
			Written int64 `json:"wr_bytes"`
		}
	}
	check(d.tb, json.Unmarshal(d.execute("query-blockstats", object{}), &disks))
	for _, disk := range disks {
		if strings.HasSuffix(disk.Qdev, "virtio-backend") {
			bytes += disk.Stats.Written
		}
	}
	return bytes
}

// Console returns all that the kernel's console has shown.
func (d *Device) Console() string {
	text, _ := os.ReadFile(d.path("console")) // absent until QEMU is up
	return string(text)
}

// Unread returns the console after the line that WaitFor last found.
func (d *Device) Unread() string { return d.Console()[d.seen:] }

// WaitFor returns the next console line that holds the text. Each call goes on
// from the line that the one before it found.
func (d *Device) WaitFor(text string) (found string) {
	d.tb.Helper()
	d.Until("the console shows "+text, func() bool {
		for line := range strings.Lines(d.Unread()) {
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
	timeout := time.After(*patience)
	for start := time.Now(); !holds(); start = time.Now() {
		select {
		case <-d.exited:
			d.tb.Fatalf("the device stopped before %s", what)
		case <-timeout:
			d.tb.Fatalf("waited %v until %s", *patience, what)
		case <-time.After(min(max(10*time.Since(start), 10*time.Millisecond), time.Second)): // leave the processor to QEMU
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

func (d *Device) execute(command string, arguments object) json.RawMessage {
	d.tb.Helper()
	reply, err := d.try(command, arguments)
	check(d.tb, err)
	return reply
}

// try runs one command of the QEMU Machine Protocol, and returns its reply or refusal.
func (d *Device) try(command string, arguments object) (json.RawMessage, error) {
	d.tb.Helper()
	check(d.tb, d.commands.Encode(object{"execute": command, "arguments": arguments}))
	for { // past the greeting and any events
		var reply struct {
			Return json.RawMessage
			Error  *struct{ Desc string }
		}
		check(d.tb, d.replies.Decode(&reply))
		if reply.Error != nil {
			return nil, fmt.Errorf("%s: %s", command, reply.Error.Desc)
		}
		if reply.Return != nil {
			return reply.Return, nil
		}
	}
}

func (d *Device) path(name string) string { return filepath.Join(d.dir, name) }

func command(tb testing.TB, tool string, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), need.Tool(tb, tool), args...)
	cmd.Env = append(cmd.Environ(), "LC_ALL=C.UTF-8") // mtools takes file names in the locale's encoding
	return cmd
}

func run(tb testing.TB, tool string, args ...string) string {
	tb.Helper()
	out, err := command(tb, tool, args...).CombinedOutput()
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
