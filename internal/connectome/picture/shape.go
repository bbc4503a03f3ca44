package picture

import (
	"image"
	"sync"
)

// A Shape is one region in one view. It is worked out when it is first drawn.
type Shape struct {
	silhouette func() field
	masks      func() (inside, edge *image.Alpha)
}

// edgeLevel is how dark a shape's blurred silhouette is at its edge.
const edgeLevel = 0.4

func newShape(v *view, g *grid, voxels []int32, stroke float64) *Shape {
	s := &Shape{silhouette: func() field {
		blur := max(1, v.frame.Dy()/100)
		f := v.silhouette(g.body(voxels), 0, blur)
		for i, depth := range f.values {
			f.values[i] = min(depth, 1)
		}
		return f.blur(blur)
	}}
	s.masks = sync.OnceValues(func() (inside, edge *image.Alpha) { return s.silhouette().contour(edgeLevel, stroke) })
	return s
}

// A Vertex is in pixels from the top left corner of a picture.
type Vertex struct{ X, Y float64 }

// Outline traces the shape's edges as closed polygons. A hole's runs the other way round.
func (s *Shape) Outline() (loops [][]Vertex) {
	f := s.silhouette()
	walked := map[image.Point]bool{} // the pixels whose left side has been passed
	for y := f.Min.Y; y < f.Max.Y; y++ {
		for x, was := f.Min.X, false; x < f.Max.X; x++ {
			p := image.Pt(x, y)
			is := f.values[f.index(x, y)] > edgeLevel
			if is && !was && !walked[p] {
				loops = append(loops, simplify(nil, f.walk(p, walked)))
			}
			was = is
		}
	}
	return loops
}

func (f field) at(p image.Point) float32 {
	if !p.In(f.Rectangle) {
		return 0
	}
	return f.values[f.index(p.X, p.Y)]
}

// walk follows an edge from the left side of a pixel that is inside it, and ends where it began.
func (f field) walk(start image.Point, walked map[image.Point]bool) (loop []Vertex) {
	left := image.Pt(-1, 0)
	for p, out := start, left; ; {
		share := float64((f.at(p) - edgeLevel) / (f.at(p) - f.at(p.Add(out))))
		loop = append(loop, Vertex{float64(p.X) + 0.5 + share*float64(out.X), float64(p.Y) + 0.5 + share*float64(out.Y)})
		if out == left {
			if walked[p] {
				return loop
			}
			walked[p] = true
		}
		switch ahead := image.Pt(-out.Y, out.X); {
		case f.at(p.Add(ahead)) <= edgeLevel:
			out = ahead
		case f.at(p.Add(ahead).Add(out)) <= edgeLevel:
			p = p.Add(ahead)
		default:
			p, out = p.Add(ahead).Add(out), ahead.Mul(-1)
		}
	}
}

// simplify appends as few of a line's vertices as keep it within a quarter of a
// pixel, after Douglas and Peucker. It leaves out the last.
func simplify(kept, line []Vertex) []Vertex {
	first, last := line[0], line[len(line)-1]
	dx, dy := last.X-first.X, last.Y-first.Y
	farthest, most := 0, 0.25*0.25
	for i, v := range line {
		x, y := v.X-first.X, v.Y-first.Y
		along := unit((x*dx + y*dy) / max(dx*dx+dy*dy, 1e-9))
		if x, y = x-along*dx, y-along*dy; x*x+y*y > most {
			farthest, most = i, x*x+y*y
		}
	}
	if farthest == 0 {
		return append(kept, first)
	}
	return simplify(simplify(kept, line[:farthest+1]), line[farthest:])
}
