package picture

import (
	"image"
	"math"
)

// A field holds a number for each pixel of a rectangle.
type field struct {
	image.Rectangle
	values []float32
}

func newField(r image.Rectangle) field { return field{r, make([]float32, r.Dx()*r.Dy())} }

func (f field) index(x, y int) int { return (y-f.Min.Y)*f.Dx() + x - f.Min.X }

func (f field) add(r image.Rectangle) {
	r = r.Intersect(f.Rectangle)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		row := f.values[f.index(r.Min.X, y):][:r.Dx()]
		for x := range row {
			row[x]++
		}
	}
}

// A line is a row or a column of a field's values.
type line struct{ start, step, length int }

// lines returns the rows and then the columns.
func (f field) lines() []line {
	var lines []line
	for y := range f.Dy() {
		lines = append(lines, line{y * f.Dx(), 1, f.Dx()})
	}
	for x := range f.Dx() {
		lines = append(lines, line{x, f.Dx(), f.Dy()})
	}
	return lines
}

// solid is 1 wherever f has something on all four sides, which fills its holes.
func (f field) solid() field {
	spans := newField(f.Rectangle)
	for _, l := range f.lines() {
		first, last := l.length, -1
		for i := range l.length {
			if f.values[l.start+i*l.step] > 0 {
				first, last = min(first, i), i
			}
		}
		for i := first; i <= last; i++ {
			spans.values[l.start+i*l.step] += 0.5
		}
	}
	for i, v := range spans.values {
		spans.values[i] = float32(int(v))
	}
	return spans
}

// blur smooths in place. Three box filters come close to a Gaussian of that radius.
func (f field) blur(radius int) field {
	sums := make([]float32, max(f.Dx(), f.Dy())+1)
	for _, l := range f.lines() {
		for range 3 {
			for i := range l.length {
				sums[i+1] = sums[i] + f.values[l.start+i*l.step]
			}
			for i := range l.length {
				f.values[l.start+i*l.step] = (sums[min(i+radius+1, l.length)] - sums[max(i-radius, 0)]) / float32(2*radius+1)
			}
		}
	}
	return f
}

// contour returns the inside and the edge of the shape where a blurred field
// passes a level, anti-aliased by each pixel's distance from that edge.
func (f field) contour(level float32, stroke float64) (inside, edge *image.Alpha) {
	inside, edge = image.NewAlpha(f.Rectangle), image.NewAlpha(f.Rectangle)
	for y := f.Min.Y + 1; y < f.Max.Y-1; y++ {
		for x := f.Min.X + 1; x < f.Max.X-1; x++ {
			i := f.index(x, y)
			dx, dy := f.values[i+1]-f.values[i-1], f.values[i+f.Dx()]-f.values[i-f.Dx()]
			distance := float64(f.values[i]-level) / (math.Sqrt(float64(dx*dx+dy*dy))/2 + 1e-6)
			inside.Pix[i] = uint8(255 * unit(distance+0.5))
			edge.Pix[i] = uint8(255 * unit(stroke/2+0.5-math.Abs(distance)))
		}
	}
	return inside, edge
}
