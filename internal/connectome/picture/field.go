package picture

import (
	"image"
	"iter"
	"math"
)

// A field holds a number for each pixel of a rectangle.
type field struct {
	image.Rectangle
	values []float32
}

func newField(r image.Rectangle) field { return field{r, make([]float32, r.Dx()*r.Dy())} }

func (f field) index(x, y int) int { return (y-f.Min.Y)*f.Dx() + x - f.Min.X }

// coverage counts the rectangles over each pixel. It notes only their corners, and sums once.
func coverage(bounds image.Rectangle, rectangles iter.Seq[image.Rectangle]) field {
	f := newField(bounds)
	corners := newField(image.Rectangle{bounds.Min, bounds.Max.Add(image.Pt(1, 1))})
	for r := range rectangles {
		if r = r.Intersect(bounds); !r.Empty() {
			corners.values[corners.index(r.Min.X, r.Min.Y)]++
			corners.values[corners.index(r.Max.X, r.Min.Y)]--
			corners.values[corners.index(r.Min.X, r.Max.Y)]--
			corners.values[corners.index(r.Max.X, r.Max.Y)]++
		}
	}
	above := make([]float32, f.Dx())
	for y := range f.Dy() {
		row, sum := f.values[y*f.Dx():][:len(above)], float32(0)
		for x, change := range corners.values[y*corners.Dx():][:len(above)] {
			sum += change
			row[x] = above[x] + sum
		}
		above = row
	}
	return f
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

// blur smooths in place. Three box filters each way come close to a Gaussian of that radius.
func (f field) blur(radius int) field {
	spare, width, height := make([]float32, len(f.values)), f.Dx(), f.Dy()
	for range 2 {
		boxDown(spare, f.values, width, height, radius)
		boxDown(f.values, spare, width, height, radius)
		boxDown(spare, f.values, width, height, radius)
		for y := range height {
			for x, v := range spare[y*width:][:width] {
				f.values[x*height+y] = v
			}
		}
		width, height = height, width
	}
	return f
}

// boxDown averages each row with those within a radius of it.
func boxDown(dst, src []float32, width, height, radius int) {
	sums, outside, share := make([]float32, width), make([]float32, width), 1/float32(2*radius+1)
	row := func(values []float32, y int) []float32 {
		if y < 0 || y >= height {
			return outside
		}
		return values[y*width:]
	}
	for y := -radius; y < height; y++ {
		// Rows above the top all land on the first, which is then written again.
		enters, leaves, means := row(src, y+radius)[:width], row(src, y-radius-1)[:width], row(dst, max(y, 0))[:width]
		for x, sum := range sums {
			sum += enters[x] - leaves[x]
			sums[x], means[x] = sum, sum*share
		}
	}
}

// contour returns the inside and the edge of the shape where a blurred field
// passes a level, anti-aliased by each pixel's distance from that edge.
func (f field) contour(level float32, stroke float64) (inside, edge *image.Alpha) {
	inside, edge = image.NewAlpha(f.Rectangle), image.NewAlpha(f.Rectangle)
	width, far := f.Dx(), float32(stroke/2+1) // pixels from the edge
	for y := 1; y < f.Dy()-1; y++ {
		for i := y*width + 1; i < (y+1)*width-1; i++ {
			dx, dy := f.values[i+1]-f.values[i-1], f.values[i+width]-f.values[i-width]
			if above := f.values[i] - level; 4*above*above > far*far*(dx*dx+dy*dy)+1e-6 {
				if above > 0 {
					inside.Pix[i] = 255
				}
				continue
			}
			distance := float64(f.values[i]-level) / (math.Sqrt(float64(dx*dx+dy*dy))/2 + 1e-6)
			inside.Pix[i] = uint8(255 * unit(distance+0.5))
			edge.Pix[i] = uint8(255 * unit(stroke/2+0.5-math.Abs(distance)))
		}
	}
	return inside, edge
}
