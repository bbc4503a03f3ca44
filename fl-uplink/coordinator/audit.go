package coordinator

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const auditFile = "audit.log"

// audit appends a line in one write, so that several processes can share the log.
func (r *Registry) audit(line string, flags int) error {
	file, err := os.OpenFile(r.path(auditFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, time.Now().UTC().Format(time.RFC3339), strings.ReplaceAll(line, "\n", "; "))
	return errors.Join(err, file.Close())
}

// recentAudit returns the last lines of the log, oldest first.
func (r *Registry) recentAudit() ([]string, error) {
	const window, most = 64 << 10, 200
	file, err := os.Open(r.path(auditFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, max(size-window, 0), window))
	lines := strings.Split(strings.TrimSuffix(string(tail), "\n"), "\n")
	if size > window {
		lines = lines[1:] // it may be cut
	}
	return lines[max(len(lines)-most, 0):], err
}

// log audits an event. The caller holds the lock, so it does not wait for the disk.
func (c *Coordinator) log(format string, args ...any) {
	c.setProblem("the audit log", c.audit(fmt.Sprintf(format, args...), 0))
}

// setProblem keeps the latest error of one of the folder's files for the dashboard.
func (c *Coordinator) setProblem(what string, err error) {
	if delete(c.problems, what); err != nil {
		c.problems[what] = fmt.Sprintf("%s: %v", what, err)
	}
}
