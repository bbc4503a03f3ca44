package selftest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/version"
)

// absent is the error for an optional part that this device does not have.
type absent struct{ error }

type result struct {
	name, found string
	err         error
}

const failed = "FAILED"

func (r result) verdict() string {
	if _, ok := errors.AsType[absent](r.err); ok {
		return "absent"
	}
	if r.err != nil {
		return failed
	}
	return "ok"
}

// headline is the cause of a failure, or else the first line of what was found.
func (r result) headline() string {
	text := r.found
	if r.err != nil {
		text = r.err.Error()
	}
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func tally(results []result) string {
	counts := map[string]int{}
	for _, r := range results {
		counts[r.verdict()]++
	}
	return fmt.Sprintf("%d ok, %d absent, %d failed", counts["ok"], counts["absent"], counts[failed])
}

// onPi looks for the revision, which is added by the Pi's firmware. No emulator runs that.
func (s *session) onPi() bool {
	board := s.Board.Processor()
	return strings.HasPrefix(board, "Raspberry Pi") && strings.Contains(board, " Rev ")
}

func (s *session) text(results []result) []byte {
	board := cmp.Or(s.Board.Processor(), "unnamed")
	text := fmt.Appendf(nil, "boldbox self-test: %s\n\nBoard     %s\n", tally(results), board)
	if !s.onPi() {
		text = append(text, "          This is an emulator or another computer. No time or energy below is a Raspberry Pi's.\n"...)
	}
	text = fmt.Appendf(text, "System    Linux %s, %s, %d cores, %s of memory\nSoftware  %s, %s\nSite      %s\n",
		s.systemFact("proc/sys/kernel/osrelease", ""), runtime.GOARCH, runtime.NumCPU(), s.systemFact("proc/meminfo", "MemTotal:"),
		version.String(), runtime.Version(), s.Site)
	if s.Quick {
		text = append(text, "This was the quick test, whose figures are rough.\n"...)
	}
	text = append(text, '\n')
	for _, r := range results {
		text = fmt.Appendf(text, "%-7s %s: %s\n", r.verdict(), r.name, r.headline())
	}
	for _, r := range results {
		details := r.found
		if r.err != nil {
			details = r.err.Error() + "\n" + details
		}
		if details = strings.TrimSpace(details); details != r.headline() {
			text = fmt.Appendf(text, "\n== %s ==\n%s\n", r.name, details)
		}
	}
	return text
}

// systemFact returns the first line of a file, without its label.
func (s *session) systemFact(name, label string) string {
	text, _ := fs.ReadFile(s.Board.Root, name)
	line, _, _ := strings.Cut(string(text), "\n")
	return cmp.Or(strings.TrimSpace(strings.TrimPrefix(line, label)), "unknown")
}

// notices put the failures on the screen too, as the stick may be what failed.
func notices(results []result, saved string, saveErr error) []display.Notice {
	all := []display.Notice{{Health: display.Healthy, Title: "Self-test: " + tally(results), Detail: "The report is " + saved + "."}}
	if saveErr != nil {
		all[0].Health, all[0].Detail = display.Failing, "The report was not saved: "+source.Cause(saveErr)+"."
	}
	for _, r := range results {
		if r.verdict() == failed {
			all[0].Health = display.Failing
			all = append(all, display.Notice{Health: display.Failing, Title: "Failed: " + r.name, Detail: r.headline()})
		}
	}
	return all
}
