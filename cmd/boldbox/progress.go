package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A progress shows how far one step has come, on standard error: as a bar on a
// terminal, and as an occasional line in a log.
type progress struct {
	title  string
	bar    *progressbar.ProgressBar
	logged time.Time
}

const (
	progressSteps = 1000
	logInterval   = 10 * time.Second
)

func startProgress(title string) *progress {
	p := &progress{title: title, logged: time.Now()}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		p.bar = progressbar.NewOptions(progressSteps,
			progressbar.OptionSetDescription(title),
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
	}
	return p
}

// share sets how much is done, from 0 to 1.
func (p *progress) share(done float64) {
	if p.bar != nil {
		_ = p.bar.Set(min(int(done*progressSteps), progressSteps-1)) // a bar that cannot be drawn stops nothing
	} else if time.Since(p.logged) > logInterval {
		notify("%s: %.0f%%", p.title, 100*done)
		p.logged = time.Now()
	}
}

func (p *progress) count(done, total int) { p.share(float64(done) / float64(max(total, 1))) }

// finish takes the bar away.
func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
