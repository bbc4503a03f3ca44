package appliance

import (
	"bytes"
	"errors"
	"image"
	"io/fs"
	"log"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/appliance/internal/keyboard"
	"github.com/boldbox/boldbox/display"
)

var fullHD = image.Pt(1920, 1080)

// A panel keeps its last picture, and then scribbles on the painter's.
type panel struct {
	size    image.Point
	fault   error
	picture []byte
}

const scribble = 1

func (p *panel) open() (Screen, error) { return p, nil }
func (p *panel) Size() image.Point     { return p.size }
func (p *panel) Close() error          { return nil }

func (p *panel) Show(picture *image.RGBA) error {
	if p.fault == nil {
		p.picture = slices.Clone(picture.Pix)
		picture.Pix[0] = scribble
	}
	return p.fault
}

func TestEveryScreenIsPainted(t *testing.T) {
	small, large, twin := &panel{size: smallScreen}, &panel{size: fullHD}, &panel{size: fullHD}
	broken := &panel{size: image.Pt(1600, 1296), fault: errors.New("unplugged")} // with as many pixels as the large
	absent := func() (Screen, error) { return nil, fs.ErrNotExist }
	var logged bytes.Buffer
	p := newPainter(Config{
		OpenScreen: broken.open, MoreScreens: []func() (Screen, error){absent, small.open, large.open, twin.open},
		Log: log.New(&logged, "", 0), Busy: new(busy.Gate),
	})
	m := showing(20, 0)
	if first, again := p.paint(m), p.paint(m); !first || again {
		t.Errorf("the first painting changed a picture: %t; the second: %t", first, again)
	}
	shows := func(s *panel) bool { return bytes.Equal(s.picture, display.Render(m.view(s.size).State, s.size).Pix) }
	if !shows(small) || !shows(large) {
		t.Error("a screen lacks the picture for its size")
	}
	if twin.picture[0] != scribble || !bytes.Equal(twin.picture[1:], large.picture[1:]) {
		t.Error("two screens of one size did not share one picture")
	}
	if held := cap(p.picture.Pix); held != 4*fullHD.X*fullHD.Y || *m.size.Load() != fullHD {
		t.Errorf("%d bytes are held, and the keys turn the pages of %v", held, *m.size.Load())
	}
	if logged.String() != "no screen: unplugged\n" {
		t.Errorf("the log has %q", &logged)
	}
	if broken.fault = nil; !p.paint(m) || !shows(broken) {
		t.Error("a screen that came back was not painted")
	}
}

func TestASmallerScreenFollowsTheKeys(t *testing.T) {
	keys := rapid.SampledFrom([]keyboard.Key{keyboard.Down, keyboard.Up, keyboard.Right, keyboard.Left, keyboard.Enter, keyboard.End})
	rapid.Check(t, func(t *rapid.T) {
		m := showing(rapid.IntRange(2, 40).Draw(t, "scans"), rapid.IntRange(0, 30).Draw(t, "refused"))
		m.size.Store(&fullHD)
		for _, key := range rapid.SliceOfN(keys, 1, 6).Draw(t, "keys") {
			m = m.after(pressed(key))
		}
		lead, other := m.view(fullHD), m.following(fullHD, smallScreen).view(smallScreen)
		led, page := display.Pages(lead.State, fullHD)[lead.Page], display.Pages(other.State, smallScreen)[other.Page]
		if other.row != lead.row || led.Scans > 0 && (other.Selected != lead.Selected || !page.Lists(lead.Selected)) || led.Scans == 0 && page.Refusals == 0 {
			t.Fatalf("scan %d on %+v is followed by scan %d on %+v", lead.Selected, led, other.Selected, page)
		}
	})
}
