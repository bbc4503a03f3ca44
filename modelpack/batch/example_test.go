package batch_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

func ExampleScore() {
	owner := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey)
	pack, err := modelpack.Open("../testdata/format1.golden", owner)
	if err != nil {
		log.Fatal(err)
	}
	runs := []source.Run{source.File("../testdata/simulated.1D"), source.File("example_test.go")}
	for row := range batch.Score(context.Background(), []*modelpack.Pack{pack}, runs, false) {
		fmt.Println(row.File, "refused:", row.Refused)
	}
	// Output:
	// ../testdata/simulated.1D refused: false
	// example_test.go refused: true
}
