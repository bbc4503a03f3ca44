package appliance

import (
	"errors"
	"image"
	"io/fs"
	"log"
)

// An output is a place where a screen may be, and what it shows.
type output struct {
	name     string
	open     func() (Screen, error)
	optional bool // its absence is not worth a line in the log

	screen   Screen // nil until it opens, and after it fails
	size     image.Point
	pictures scanPictures
	shown    *frame
	failure  error // nil again once a picture is shown
}

// connect reports whether there is a screen.
func (o *output) connect(logger *log.Logger) bool {
	if o.screen != nil {
		return true
	}
	screen, err := o.open()
	if err == nil {
		o.screen, o.size = screen, screen.Size()
	} else if !o.optional || !errors.Is(err, fs.ErrNotExist) {
		o.fail(err, logger)
	}
	return err == nil
}

func (o *output) fail(err error, logger *log.Logger) {
	if o.failure == nil {
		logger.Printf("no %s: %v", o.name, err)
	}
	o.failure = err
	o.close()
}

func (o *output) close() {
	if o.screen != nil {
		o.screen.Close()
	}
	o.screen, o.shown = nil, nil
}
