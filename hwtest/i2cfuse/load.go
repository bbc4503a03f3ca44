//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
)

const (
	sampleEvery = 30 * time.Millisecond
	// Polling the chip spends about a fifth of its time in user mode, and with work beside it about two thirds.
	workingShare = 0.42
	// leastUserTime is three of the kernel's ticks, fewer of which say nothing.
	leastUserTime = 12 * time.Millisecond
)

// A load is high while the program that polls the chip is mostly in user mode. Processor time
// alone would not do: under emulation on a busy host, polling takes nearly as much as work.
type load struct {
	thread  atomic.Uint32 // the latest to use the bus
	working atomic.Bool
}

func (l *load) draw(time.Duration) (volts, amps float64) {
	if l.working.Load() {
		return ina219sim.BoardVolts, ina219sim.WorkingAmps
	}
	return ina219sim.BoardVolts, ina219sim.RestingAmps
}

func (l *load) follow() {
	var process int
	var previous, earlier usage
	for ; ; time.Sleep(sampleEvery) {
		now, err := usageOf(process)
		if process == 0 || err != nil { // the program has not started, or has restarted
			process = processOf(l.thread.Load())
		}
		user, all := now.user-earlier.user, now.all-earlier.all
		l.working.Store(user >= leastUserTime && float64(user) > workingShare*float64(all))
		previous, earlier = now, previous
	}
}

// processOf returns 0 if there is no such thread.
func processOf(thread uint32) (process int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	_, rest, _ := strings.Cut(string(status), "Tgid:")
	_, _ = fmt.Sscan(rest, &process)
	return process
}

// A usage is a process's processor time so far.
type usage struct{ user, all time.Duration }

// usageOf reads the clocks of a process, whose numbers Linux makes from its id.
func usageOf(process int) (usage, error) {
	const allClock, userClock = 0, 1
	var user, all unix.Timespec
	err := errors.Join(unix.ClockGettime(int32(^process<<3|userClock), &user), unix.ClockGettime(int32(^process<<3|allClock), &all))
	return usage{time.Duration(user.Nano()), time.Duration(all.Nano())}, err
}
