package source

import (
	"testing"

	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// BenchmarkExportToVoxels finds a real series in its folder, and reads every volume.
func BenchmarkExportToVoxels(b *testing.B) {
	for _, name := range []string{"siemens-implicit", "philips"} {
		b.Run(name, func(b *testing.B) {
			folder := scanfile.Dir(need.Raw(b, name))
			for b.Loop() {
				runs, err := Find(folder)
				if err != nil || len(runs) != 1 || runs[0].notBOLD() != "" {
					b.Fatalf("got %v and %v", runs, err)
				}
				series, err := runs[0].series.Open()
				if err != nil {
					b.Fatal(err)
				}
				voxels := make([]float32, series.Voxels())
				for range series.Volumes {
					if err := series.Next(voxels); err != nil {
						b.Fatal(err)
					}
				}
				series.Close()
			}
		})
	}
}
