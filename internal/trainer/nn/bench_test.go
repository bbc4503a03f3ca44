package nn

import (
	"fmt"
	"testing"
)

// BenchmarkEpoch takes fewer subjects for the larger networks.
func BenchmarkEpoch(b *testing.B) {
	for _, c := range []struct {
		name                     string
		arch                     Architecture
		regions, subjects, batch int
	}{
		{"qcnn", QCNN(), 116, 800, 16},
		{"qcnn", QCNN(), 200, 800, 16},
		{"qcnn", QCNN(), 1000, 64, 16},
		{"pruned", PrunedQCNN(), 200, 800, 16},
		{"rowcnn", RowCNN(), 392, 32, 32},
	} {
		for arithmetic, name := range map[Arithmetic]string{Float: "float", Quantised: "qat"} {
			b.Run(fmt.Sprintf("%s/%d/%s", c.name, c.regions, name), func(b *testing.B) {
				examples := separable(c.subjects, c.regions, 1)
				trainer := NewTrainer(New(c.arch, FitInput(c.regions, examples), 1), 1e-3, c.batch, 1)
				trainer.Net.Prune()
				for b.Loop() {
					if _, err := trainer.Epoch(b.Context(), examples, arithmetic); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
