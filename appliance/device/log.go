//go:build linux

package main

import (
	"errors"
	"io"
	"log"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/appliance/internal/journal"
)

// crashFile is in memory, since a crash report may quote a patient's data. It
// exists from the program's start to its orderly end.
const crashFile = "/run/boldbox-crash"

func openLog() (*log.Logger, *journal.Journal) {
	history := journal.Open(logFile, os.Getenv("GOKRAZY_FIRST_START") != "", uptime)
	return log.New(io.MultiWriter(history, console()), "boldbox: ", 0), history
}

// console is the kernel's log, which lives in memory and reaches the serial port.
func console() io.Writer {
	// By default the kernel drops all but ten of our lines in five seconds.
	_ = os.WriteFile("/proc/sys/kernel/printk_devkmsg", []byte("on\n"), 0o600)
	kmsg, err := os.OpenFile("/dev/kmsg", os.O_WRONLY, 0)
	if err != nil {
		return os.Stderr
	}
	return kmsg
}

// recordCrashes logs how the last run died, if it did, and prepares the same for this one.
func recordCrashes(logger *log.Logger) error {
	if report, err := os.ReadFile(crashFile); err == nil {
		cause, places := journal.Crash(string(report))
		logger.Print("restarted after ", cause)
		for _, place := range places {
			logger.Print("  at ", place)
		}
	}
	file, err := os.Create(crashFile)
	if err != nil {
		return err
	}
	return errors.Join(debug.SetCrashOutput(file, debug.CrashOptions{}), file.Close())
}

func uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // cannot fail for this clock
	return time.Duration(now.Nano())
}

func peakMemory() (bytes int64) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // cannot fail for this process
	return usage.Maxrss << 10
}
