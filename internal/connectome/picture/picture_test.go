package picture

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/connectome"
)

// ball is an atlas of 5 mm voxels whose second region lies left, in front and
// above. The axes say which way each voxel index runs.
func ball(axes [3][3]float64) *connectome.Atlas {
	const side = 33
	atlas := connectome.NumberedAtlas("ball", 3, nil)
	atlas.Regions[1].MNI = [3]float32{-35, 35, 35}
	atlas.Volume = &connectome.Volume{Size: [3]int{side, side, side}, Voxels: make([]uint16, side*side*side)}
	for i, a := range axes {
		atlas.Volume.Affine[i] = [4]float64{5 * a[0], 5 * a[1], 5 * a[2], -80 * (a[0] + a[1] + a[2])}
	}
	g := newGrid(atlas.Volume)
	for i := range g.Voxels {
		switch p := g.centre(int32(i)); {
		case max(math.Abs(p[0]+35), math.Abs(p[1]-35), math.Abs(p[2]-35)) < 16:
			g.Voxels[i] = 2
		case math.Hypot(p[0], math.Hypot(p[1], p[2])) < 78:
			g.Voxels[i] = 1
		}
	}
	return atlas
}

var upright = [3][3]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

func drawBall(axes [3][3]float64, value float32) (*Brain, *image.RGBA) {
	atlas := ball(axes)
	brain := NewBrain(atlas, 600, Light)
	return brain, brain.Draw(Strongest(atlas, []float32{0, value, value / 2}, 5))
}

func TestARegionIsDrawnOnItsOwnSide(t *testing.T) {
	brain, img := drawBall(upright, 1)
	for i, wantRight := range []bool{true, false, false} {
		frame, orange := brain.views[i].frame, 0
		middle := frame.Min.Add(frame.Max).Div(2)
		for y := range frame.Max.Y {
			for x := frame.Min.X; x < frame.Max.X; x++ {
				if c := img.RGBAAt(x, y); int(c.R) > int(c.B)+30 {
					orange++
					if x > middle.X != wantRight || y > middle.Y {
						t.Fatalf("view %d has colour at %d, %d", i, x, y)
					}
				}
			}
		}
		if orange < 800 {
			t.Errorf("view %d has %d coloured pixels", i, orange)
		}
	}
	if _, negative := drawBall(upright, -1); slices.Equal(negative.Pix, img.Pix) {
		t.Error("the sign does not show")
	}
}

func TestAnOutlineFollowsTheDrawnEdge(t *testing.T) {
	atlas := ball(upright)
	marks := NewBrain(atlas, 600, Light).Marks(Strongest(atlas, []float32{1, 2, 0}, 5))
	if len(marks) != 6 {
		t.Fatalf("two regions in three views have %d marks", len(marks))
	}
	for _, m := range marks {
		inside, edge := m.Shape.masks()
		var drawn, enclosed float64
		for _, alpha := range inside.Pix {
			drawn += float64(alpha) / 255
		}
		for _, loop := range m.Shape.Outline() {
			for i, v := range loop {
				next := loop[(i+1)%len(loop)]
				enclosed += (v.X*next.Y - next.X*v.Y) / 2
				if edge.AlphaAt(int(v.X), int(v.Y)).A < 100 {
					t.Fatalf("%v is off the edge", v)
				}
			}
		}
		if math.Abs(math.Abs(enclosed)/drawn-1) > 0.02 {
			t.Errorf("the outline encloses %.0f pixels of %.0f", enclosed, drawn)
		}
	}
}

func TestTheOrderOfVoxelsMakesNoDifference(t *testing.T) {
	_, want := drawBall(upright, 1)
	for _, axes := range [][3][3]float64{{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {{0, 0, -1}, {1, 0, 0}, {0, -1, 0}}} {
		if _, got := drawBall(axes, 1); !slices.Equal(got.Pix, want.Pix) {
			t.Errorf("axes %v give another picture", axes)
		}
	}
}

func TestAnyValidVolumeIsDrawnOrDeclined(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	atlas := connectome.NumberedAtlas("odd", 2, nil)
	if NewBrain(atlas, 300, Dark) != nil {
		t.Error("there are views without a volume")
	}
	for range 100 {
		v := &connectome.Volume{Size: [3]int{1 + random.IntN(3), 1 + random.IntN(3), 1 + random.IntN(3)}}
		for range v.Size[0] * v.Size[1] * v.Size[2] {
			v.Voxels = append(v.Voxels, uint16(random.IntN(3)))
		}
		for i := range 12 {
			v.Affine[i/4][i%4] = random.NormFloat64() * math.Pow(10, float64(random.IntN(7)-3))
		}
		atlas.Volume, atlas.Regions[0].MNI[0] = v, 1e30
		if brain := NewBrain(atlas, 100, Dark); brain != nil {
			for _, m := range brain.Marks(Strongest(atlas, []float32{1, -2}, 2)) {
				m.Shape.Outline()
			}
			if size := brain.Draw(Strongest(atlas, []float32{1, -2}, 2)).Rect; size.Dx() != 100 || size.Dy() > 200 {
				t.Fatalf("affine %v gives %v", v.Affine, size)
			}
		}
	}
}

func TestStrongestRanksBySize(t *testing.T) {
	atlas := connectome.NumberedAtlas("five", 5, nil)
	values := []float32{1, -3, 0, float32(math.NaN()), 2}
	var names []string
	for _, r := range Strongest(atlas, values, 9) {
		names = append(names, r.Name)
	}
	if !slices.Equal(names, []string{"Region 2", "Region 5", "Region 1"}) || len(Strongest(atlas, values, 2)) != 2 {
		t.Errorf("got %q", names)
	}
}

func TestNetworksShowAsBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for regions := 2; regions < 40; regions++ {
		network, edges := random.Perm(regions), make([]float32, connectome.Edges(regions))
		for i := range regions {
			for j := range i {
				if edges[edge(i, j)] = -1 - random.Float32(); network[i]%2 == network[j]%2 {
					edges[edge(i, j)] *= -1
				}
			}
		}
		h := NewHeatMap(connectome.NumberedAtlas("two networks", regions, nil), edges, regions, Light)
		if len(slices.Compact(slices.Sorted(slices.Values(h.regions)))) != regions {
			t.Fatalf("order %v loses a region", h.regions)
		}
		img, changes := h.Draw(edges, 1), 0
		for x := 1; x < regions; x++ {
			want := Light.Positive
			if network[h.regions[x]]%2 != network[h.regions[0]]%2 {
				want = Light.Negative
			}
			if img.RGBAAt(x, 0) != want || img.RGBAAt(0, x) != want {
				t.Fatalf("cell %d of %d is %v", x, regions, img.RGBAAt(x, 0))
			}
			changes += (network[h.regions[x]] + network[h.regions[x-1]]) % 2
		}
		if changes != 1 {
			t.Errorf("%d regions fall into %d blocks", regions, changes+1)
		}
	}
}

func TestWithoutCorrelationsMirrorImagesAreNeighbours(t *testing.T) {
	atlas := connectome.NumberedAtlas("pairs", 4, nil)
	atlas.Volume = new(connectome.Volume)
	for i, mni := range [][3]float32{{-50, 20, 0}, {-50, -20, 0}, {50, 20, 0}, {50, -20, 0}} {
		atlas.Regions[i].MNI = mni
	}
	if order := NewHeatMap(atlas, nil, 4, Dark).regions; order[0]%2 != order[1]%2 {
		t.Errorf("got %v", order)
	}
}

func BenchmarkDraw(b *testing.B) {
	atlas := ball(upright)
	brain, strongest := NewBrain(atlas, 900, Dark), slices.Repeat(Strongest(atlas, []float32{0, 1, 0}, 1), 10)
	heatMap, edges := NewHeatMap(connectome.NumberedAtlas("200", 200, nil), nil, 400, Dark), make([]float32, connectome.Edges(200))
	b.Run("brain", func(b *testing.B) {
		for b.Loop() {
			brain.Draw(strongest)
		}
	})
	b.Run("heat map", func(b *testing.B) {
		for b.Loop() {
			heatMap.Draw(edges, 1)
		}
	})
}
