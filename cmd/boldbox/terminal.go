package main

import (
	"github.com/boldbox/boldbox/internal/wording"
)

// printable keeps names from a user's files from steering the terminal.
var printable = wording.Printable

// A statusLine prints a line only when it differs from the one before.
type statusLine struct{ last string }

func (s *statusLine) print(line string) {
	if line != s.last && line != "" {
		notify("%s", printable(line))
	}
	s.last = line
}
