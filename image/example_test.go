package image_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"os"

	"github.com/boldbox/boldbox"
	"github.com/boldbox/boldbox/image"
)

// One kit serves every clinic's card. Building it needs the go command.
func ExampleBuildKit() {
	kit, err := image.BuildKit(context.Background(), boldbox.Source, "v1.0.0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the appliance's program has", len(kit.Appliance), "bytes")
}

// owner is the public key of whoever signs the packs.
var owner ed25519.PublicKey

func ExampleCard() {
	ctx := context.Background()
	kit, err := image.BuildKit(ctx, boldbox.Source, "v1.0.0")
	if err != nil {
		log.Fatal(err)
	}
	pack, err := os.ReadFile("model.pack")
	if err != nil {
		log.Fatal(err)
	}
	card := image.Card{Kit: kit, Packs: [][]byte{pack}}
	card.Settings.Site, card.Settings.Owner = "North Clinic", owner
	card.Settings.Sensor.Bus, card.Settings.Sensor.Address, card.Settings.Sensor.ShuntOhms = "1", 0x40, 0.1
	if err := card.Save(ctx, "north.img.xz"); err != nil {
		log.Fatal(err)
	}
}
