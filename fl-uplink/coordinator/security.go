package coordinator

import (
	"bufio"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// An Event is a line of the audit log.
type Event struct {
	// At is zero if the line is damaged.
	At   time.Time
	What string
	// Earlier counts the times that the same rejection was logged before.
	Earlier int
}

// ParseEvent reads a line of [Snapshot.Audit].
func ParseEvent(line string) Event {
	stamp, what, _ := strings.Cut(line, " ")
	if at, err := time.Parse(time.RFC3339, stamp); err == nil {
		return Event{At: at, What: what}
	}
	return Event{What: line}
}

// Events are told apart by their words, which are the same in the logs of earlier versions.
var (
	ownersAction = regexp.MustCompile(`^(enrolled|gave a new key to|revoked|pushed|opened a new state) `)
	rejection    = regexp.MustCompile(`^turned away |^.{1,64} (refused (pack|firmware|a roll-back) |is offline: ` + tooManyConnections + `$)`)
	// A run's lines hold the sites' own words, which must not pass for an event.
	runLine = regexp.MustCompile(`^run \d+(:| will try again:| failed:) `)
)

// A securityLog keeps the security events of the whole audit log, and reads each line once.
type securityLog struct {
	lock   sync.Mutex
	file   os.FileInfo
	offset int64
	events []Event
}

func (l *securityLog) read(path string) ([]Event, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !os.SameFile(info, l.file) || info.Size() < l.offset { // the log was rotated
		l.file, l.offset, l.events = info, 0, nil
	}
	for lines := bufio.NewReader(io.NewSectionReader(file, l.offset, info.Size()-l.offset)); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return slices.Clone(l.events), nil
		} else if err != nil {
			return nil, err
		}
		l.offset += int64(len(line))
		l.add(ParseEvent(strings.TrimSuffix(line, "\n")))
	}
}

// add keeps one event for each rejection, since a revoked card goes on dialling for as long as it is on.
func (l *securityLog) add(e Event) {
	switch {
	case ownersAction.MatchString(e.What):
	case runLine.MatchString(e.What) || !rejection.MatchString(e.What):
		return
	default:
		if i := slices.IndexFunc(l.events, func(old Event) bool { return old.What == e.What }); i >= 0 {
			e.Earlier = l.events[i].Earlier + 1
			l.events = slices.Delete(l.events, i, i+1)
		}
	}
	l.events = append(l.events, e)
}
