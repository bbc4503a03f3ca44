package simulate

import (
	"math"
	"sync"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"gonum.org/v1/gonum/spatial/r3"
)

// Tissue returns maps of the simulated brain: a cortex, white matter with deep grey matter in it, and ventricles.
var Tissue = sync.OnceValue(func() *connectome.Tissue {
	grid := volume.Grid{Size: [3]int{sizeX, sizeY, sizeZ}, Affine: volume.Translation(volume.Point{origin.X, origin.Y, origin.Z}).After(volume.Scaling(voxelMM))}
	shape := func(sigma float64, inside func(r3.Vec) bool) volume.Volume {
		v := grid.New()
		for i, at := range grid.Positions() {
			if inside(r3.Vec{X: -math.Abs(at[0]), Y: at[1], Z: at[2]}) {
				v.Data[i] = 1
			}
		}
		return v.Smooth(sigma)
	}
	inBrain := func(p r3.Vec) bool { return inLobe(p) || inStem(p) }
	brain, depth := shape(1.5, inBrain), shape(7, inBrain)
	core := shape(1.5, func(p r3.Vec) bool { return inEllipsoid(p, r3.Vec{X: -28, Y: -14, Z: 32}, r3.Vec{X: 8, Y: 34, Z: 8}) })
	ventricles := shape(1.5, func(p r3.Vec) bool {
		return inEllipsoid(p, r3.Vec{X: -9, Y: -6, Z: 18}, r3.Vec{X: 7, Y: 28, Z: 7}) || inEllipsoid(p, r3.Vec{X: -22, Y: -42, Z: 12}, r3.Vec{X: 6, Y: 12, Z: 9})
	})
	t := &connectome.Tissue{Size: grid.Size, Affine: grid.Affine}
	for i, at := range grid.Positions() {
		folds := math.Sin(math.Abs(at[0])/4.3) * math.Sin(at[1]/5.1) * math.Sin(at[2]/4.7)
		white := max(core.Data[i], float32(min(max(5*(float64(depth.Data[i])-0.8), 0), 1)*(0.45+0.4*folds)))
		solid, level := brain.Data[i]*(1-ventricles.Data[i]), func(share float32) int8 { return int8(127*share + 0.5) }
		t.Grey, t.White, t.Fluid = append(t.Grey, level(solid*(1-white))), append(t.White, level(solid*white)), append(t.Fluid, level(brain.Data[i]-solid))
	}
	return t
})
