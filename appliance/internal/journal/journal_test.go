package journal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func uptime() time.Duration { return 1500 * time.Millisecond }

func record(t *testing.T, path string, newBoot bool, lines ...string) string {
	t.Helper()
	j := Open(path, newBoot, uptime)
	for _, line := range lines {
		fmt.Fprintln(j, line)
	}
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	stored, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(string(stored), string(j.Text())) {
		t.Fatalf("the file differs from the text (error %v)", err)
	}
	return string(stored)
}

func TestBootsAreCountedAndATornLineIsDropped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log", "boldbox.log")
	record(t, path, true, "one")
	torn := record(t, path, false, "restarted") + "boot 7\x00\x00"
	if err := os.WriteFile(path, []byte(torn), 0o600); err != nil {
		t.Fatal(err)
	}
	want := "boot 1       1.5s  one\nboot 1       1.5s  restarted\nboot 2       1.5s  two\n"
	if got := record(t, path, true, "two"); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheLogIsBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	for boot := 1; boot <= 12; boot++ {
		stored := record(t, path, true, append(slices.Repeat([]string{strings.Repeat("x", 500)}, 100), "last")...)
		if len(stored) > 2*Size || !strings.HasPrefix(stored, "boot ") || !strings.HasSuffix(stored, fmt.Sprintf("boot %d       1.5s  last\n", boot)) {
			t.Fatalf("boot %d: %d bytes, ending in %q", boot, len(stored), stored[len(stored)-40:])
		}
	}
}

func TestABrokenCardLosesNoLineOfThisRun(t *testing.T) {
	j := Open(filepath.Join(os.Args[0], "under-a-file"), true, uptime)
	fmt.Fprintln(j, "kept")
	if err := j.Close(); err == nil || !strings.Contains(string(j.Text()), "kept") {
		t.Errorf("got %q and error %v", j.Text(), err)
	}
}

func TestACrashReportKeepsOnlyPlaces(t *testing.T) {
	if os.Getenv("JOURNAL_TEST_CRASH") != "" {
		panic("patient 0.123\ngoroutine 1 [running]:\n\tward/patient.go:42")
	}
	crash := exec.Command(os.Args[0], "-test.run="+t.Name())
	crash.Env = append(os.Environ(), "JOURNAL_TEST_CRASH=1")
	report, _ := crash.CombinedOutput()
	cause, places := Crash(string(report))
	text := strings.Join(places, " ")
	if !strings.Contains(string(report), "patient") || cause != "a crash" || !strings.Contains(text, "journal/journal_test.go:") || strings.Contains(text, "patient") {
		t.Errorf("got %s at %s from:\n%s", cause, text, report)
	}
	if cause, _ := Crash("SIGQUIT: quit\n\ngoroutine 0 [idle]:\n"); cause != "a hang" {
		t.Errorf("a hang reads as %s", cause)
	}
}
