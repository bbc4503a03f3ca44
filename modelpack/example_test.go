package modelpack_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
)

// owner signed the pack in testdata. A real program takes its keys from package keys.
var owner = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey)

func ExampleOpen() {
	pack, err := modelpack.Open("testdata/format1.golden", owner)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pack.ID(), "tells", pack.Target, "from controls")
	// Output: 67ea7894e494 tells autism from controls
}

func ExampleScorer() {
	pack, err := modelpack.Open("testdata/format1.golden", owner)
	if err != nil {
		log.Fatal(err)
	}
	scan, err := (&source.Reader{Atlas: pack.Atlas}).First(context.Background(), source.File("testdata/simulated.1D"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := pack.NewScorer().Score(scan)
	if err != nil {
		log.Fatal("refused: ", err)
	}
	fmt.Printf("%.1f, %s\n", result.Probability, pack.Target.Describe(result.Call))
	// Output: 0.7, closer to the autism group
}
