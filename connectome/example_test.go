package connectome_test

import (
	"fmt"
	"log"

	"github.com/boldbox/boldbox/connectome"
)

func ExampleRecipe() {
	scan := &connectome.Scan{Regions: 3, TimePoints: 4, Values: []float64{
		1, 2, 4,
		2, 4, 3,
		3, 6, 1,
		4, 8, 2,
	}}
	recipe := &connectome.Recipe{Method: connectome.Pearson, Regions: 3}
	features := make([]float32, connectome.Edges(recipe.Regions))
	if err := recipe.NewExtractor().Extract(features, scan); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", features)
	// Output: [1.0 -0.8 -0.8]
}
