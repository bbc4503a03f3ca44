package display

import "image/color"

// symbol is a shape that carries its meaning without its colour.
type symbol struct {
	colour color.RGBA
	plate  []point // the outline; a disc if nil
	hollow bool
	marks  [][]point // cut out of the plate
}

var (
	towardsControl = symbol{colour: blue, plate: []point{{-1, 0}, {0.8, -1}, {0.8, 1}}}
	towardsCase    = symbol{colour: sand, plate: []point{{1, 0}, {-0.8, 1}, {-0.8, -1}}}
	undecided      = symbol{colour: bright, hollow: true}

	tick = symbol{colour: green, marks: [][]point{{
		{-0.58, 0.06}, {-0.4, -0.12}, {-0.15, 0.13}, {0.4, -0.42}, {0.58, -0.24}, {-0.15, 0.49},
	}}}
	dash = symbol{colour: muted, marks: [][]point{rectangle(-0.5, -0.12, 0.5, 0.12)}}
	busy = symbol{colour: blue, marks: [][]point{{ // an hourglass
		{-0.4, -0.55}, {0.4, -0.55}, {0.4, -0.4}, {0.08, 0}, {0.4, 0.4}, {0.4, 0.55},
		{-0.4, 0.55}, {-0.4, 0.4}, {-0.08, 0}, {-0.4, -0.4},
	}}}
	cross = symbol{colour: yellow, plate: []point{
		{0, -0.3}, {0.6, -0.9}, {0.9, -0.6}, {0.3, 0}, {0.9, 0.6}, {0.6, 0.9},
		{0, 0.3}, {-0.6, 0.9}, {-0.9, 0.6}, {-0.3, 0}, {-0.9, -0.6}, {-0.6, -0.9},
	}}
	warning = symbol{
		colour: yellow, plate: []point{{0, -0.95}, {1, 0.85}, {-1, 0.85}},
		marks: [][]point{rectangle(-0.1, -0.35, 0.1, 0.3), rectangle(-0.1, 0.45, 0.1, 0.65)},
	}
)

func rectangle(left, top, right, bottom float64) []point {
	return []point{{left, top}, {right, top}, {right, bottom}, {left, bottom}}
}

func (c *canvas) symbol(centre point, radius float64, s symbol) {
	if s.plate == nil {
		c.disc(centre, radius, s.colour)
	} else {
		c.polygon(centre, radius, s.colour, s.plate...)
	}
	if s.hollow {
		c.disc(centre, radius*0.62, background)
	}
	for _, mark := range s.marks {
		c.polygon(centre, radius, background, mark...)
	}
}

// bullet draws a symbol at the left of b, and takes its room out of b.
func (c *canvas) bullet(b *box, radius float64, s symbol) {
	c.symbol(b.cutLeft(2*radius).centre(), radius, s)
	b.cutLeft(radius)
}

// stick draws a USB stick, plug to the right, in a box 112 wide.
func (c *canvas) stick(b box) {
	b = b.middle(112, 48)
	plug := b.cutRight(32).inset(0, 8)
	c.fill(plug, bright)
	c.fill(box{plug.x + 13, plug.y + 7, 8, 6}, background)
	c.fill(box{plug.x + 13, plug.y + 19, 8, 6}, background)
	c.panel(b, 10, blue)
	c.disc(b.cutLeft(32).centre(), 5, background)
}
