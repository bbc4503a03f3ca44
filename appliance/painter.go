package appliance

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"log"
	"reflect"
	"slices"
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

// A painter keeps the screens up to date, and does without any that is missing.
type painter struct {
	outputs []*output
	log     *log.Logger
	busy    *busy.Gate
	// wake ends the pause between two pictures.
	wake chan struct{}

	// picture serves each size in turn, as one takes 33 MB at 3840×2160.
	picture image.RGBA
	working bool // the last picture showed a stick being worked on
}

func newPainter(c Config) painter {
	p := painter{log: c.Log, busy: c.Busy, wake: make(chan struct{}, 1)}
	if c.OpenScreen != nil {
		p.outputs = append(p.outputs, &output{name: "screen", open: c.OpenScreen})
	}
	for i, open := range c.MoreScreens {
		p.outputs = append(p.outputs, &output{name: fmt.Sprint("screen ", i+2), open: open, optional: true})
	}
	return p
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
		if p.paint(m) && p.working {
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

// paint reports whether it changed any picture.
func (p *painter) paint(m machine) (changed bool) {
	var sizes []image.Point
	for _, o := range p.outputs {
		if o.connect(p.log) && !slices.Contains(sizes, o.size) {
			sizes = append(sizes, o.size)
		}
	}
	if sizes == nil {
		return false
	}
	lead := p.lead()
	m.size.Store(&lead)
	for _, size := range sizes {
		changed = p.draw(m.following(lead, size).view(size), size) || changed
	}
	return changed
}

// lead returns the size whose pages the keys turn: the largest that works. An
// empty HDMI 0 has a small framebuffer too, which nobody sees.
func (p *painter) lead() image.Point {
	rank := func(o *output) int {
		switch {
		case o.screen == nil:
			return -1
		case o.failure != nil:
			return 0
		}
		return o.size.X * o.size.Y
	}
	return slices.MaxFunc(p.outputs, func(a, b *output) int { return cmp.Compare(rank(a), rank(b)) }).size
}

// draw makes one picture for all the screens of a size that do not show the state yet.
func (p *painter) draw(state frame, size image.Point) (changed bool) {
	stale := slices.DeleteFunc(slices.Clone(p.outputs), func(o *output) bool {
		return o.screen == nil || o.size != size || reflect.DeepEqual(&state, o.shown)
	})
	if len(stale) == 0 {
		return false
	}
	defer p.busy.Draw()()
	if bytes := 4 * size.X * size.Y; bytes > cap(p.picture.Pix) {
		p.picture.Pix = make([]byte, bytes)
	} else {
		p.picture.Pix = p.picture.Pix[:bytes]
	}
	p.picture.Stride, p.picture.Rect = 4*size.X, image.Rectangle{Max: size}
	display.Redraw(&p.picture, stale[0].pictures.addTo(state, size))
	p.working = state.Screen == display.Working || state.Run.Unfinished
	for _, o := range stale {
		if err := o.screen.Show(&p.picture); err != nil {
			o.fail(err, p.log)
			continue
		}
		o.shown, o.failure, changed = &state, nil, true
	}
	return changed
}

// failure says why any screen is without its picture.
func (p *painter) failure() (err error) {
	for _, o := range p.outputs {
		err = errors.Join(err, o.failure)
	}
	return err
}

func (p *painter) close() {
	for _, o := range p.outputs {
		o.close()
	}
}
