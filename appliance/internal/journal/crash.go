package journal

import (
	"regexp"
	"strings"
)

const maxFrames = 24

var (
	// The runtime indents a panic's text, so that cannot pass for this line.
	traceStart = regexp.MustCompile(`(?m)^goroutine \d+ `)
	frame      = regexp.MustCompile(`(?m)^\t(?:\S*/)?([\w.@-]+/\w+\.(?:go|s):\d+)`)
	hung       = regexp.MustCompile(`(?m)^SIGQUIT`)
)

// Crash reduces the Go runtime's crash report to a cause and places in the
// source. A panic's text, arguments and registers could all hold a patient's data.
func Crash(report string) (cause string, places []string) {
	start := traceStart.FindStringIndex(report)
	if start == nil {
		return "being killed, perhaps for lack of memory", nil
	}
	for _, match := range frame.FindAllStringSubmatch(report[start[0]:], -1) {
		if place := match[1]; len(places) < maxFrames && !strings.HasPrefix(place, "runtime/") {
			places = append(places, place)
		}
	}
	if hung.MatchString(report) {
		return "a hang", places
	}
	return "a crash", places
}
