package appliance

import (
	"image"
	"log"
	"reflect"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/display"
)

// A Screen shows pictures of one size. It must not keep one after Show.
type Screen interface {
	Size() image.Point
	Show(*image.RGBA) error
	Close() error
}

// A painter keeps a screen up to date, and does without while there is none.
type painter struct {
	open func() (Screen, error)
	log  *log.Logger
	busy *busy.Gate
	// wake ends the pause between two pictures.
	wake chan struct{}

	screen   Screen
	picture  *image.RGBA // reused, as one takes 33 MB at 3840×2160
	pictures scanPictures
	shown    *frame
	failure  error
}

// While a stick is worked on, the painter rests this much longer than it drew, so
// that a large screen takes little of the time and energy.
const (
	restFactor = 10
	minRest    = 200 * time.Millisecond
	maxRest    = time.Second
)

// start paints in the background. The channel closes when it may be called again.
func (p *painter) start(m machine) chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		start := time.Now()
		if p.paint(m) && (p.shown.Screen == display.Working || p.shown.Run.Unfinished) {
			select {
			case <-time.After(min(max(restFactor*time.Since(start), minRest), maxRest)):
			case <-p.wake:
			}
		}
	}()
	return done
}

// wakeUp ends the painter's rest, or spares it the next.
func (p *painter) wakeUp() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// paint reports whether it changed the picture.
func (p *painter) paint(m machine) bool {
	if p.open == nil {
		return false
	}
	if p.screen == nil {
		screen, err := p.open()
		if err != nil {
			p.fail(err)
			return false
		}
		p.screen, p.picture = screen, image.NewRGBA(image.Rectangle{Max: screen.Size()})
	}
	size := p.picture.Rect.Size()
	m.size.Store(&size)
	state := m.view(size)
	if reflect.DeepEqual(&state, p.shown) {
		return false
	}
	defer p.busy.Draw()()
	display.Redraw(p.picture, p.pictures.addTo(state, size))
	if err := p.screen.Show(p.picture); err != nil {
		p.fail(err)
		return false
	}
	p.shown, p.failure = &state, nil
	return true
}

func (p *painter) fail(err error) {
	if p.failure == nil {
		p.log.Printf("no screen: %v", err)
	}
	p.failure = err
	p.close()
}

func (p *painter) close() {
	if p.screen != nil {
		p.screen.Close()
	}
	p.screen, p.picture, p.shown = nil, nil, nil
}
