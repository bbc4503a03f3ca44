package extract_test

import (
	"testing"

	"github.com/boldbox/boldbox/internal/connectome/extract"
	"github.com/boldbox/boldbox/internal/connectome/volume"
)

func BenchmarkTemplate(b *testing.B) {
	atlas := realAtlas(b)
	for b.Loop() {
		extract.New(atlas)
	}
}

// BenchmarkExtract takes real runs from memory, forwards and backwards until they have 200 volumes.
func BenchmarkExtract(b *testing.B) {
	e := extract.New(realAtlas(b))
	for _, name := range fullRuns {
		b.Run(name, func(b *testing.B) {
			run := realRun(b, name)
			volumes := make([]volume.Volume, run.Volumes)
			for t := range volumes {
				volumes[t] = run.New()
				if err := run.Next(volumes[t].Data); err != nil {
					b.Fatal(err)
				}
			}
			b.Log(run.Size, run.Volumes)
			run.Volumes = 200
			for b.Loop() {
				t, period := 0, 2*len(volumes)
				run.Next = func(dst []float32) error {
					copy(dst, volumes[min(t%period, period-1-t%period)].Data)
					t++
					return nil
				}
				if _, err := e.Extract(b.Context(), run, quietly); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
