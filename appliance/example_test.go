package appliance_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"image"
	"log"
	"os"
	"os/signal"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/modelpack"
)

// owner is the public key of whoever signs the packs.
var owner ed25519.PublicKey

// A folder stands in for the stick, and a picture for the screen.
func ExampleRun() {
	pack, err := modelpack.Open("model.pack", owner)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	appliance.Run(ctx, appliance.Config{
		Packs:      []*modelpack.Pack{pack},
		Sticks:     stick.Folder("scans"),
		OpenScreen: appliance.PNGScreen("screen.png", image.Pt(1280, 720)),
		Done: func(o appliance.Outcome) {
			if err := o.Err(); err != nil {
				log.Print(err)
				return
			}
			fmt.Println(len(o.Rows), "rows are in", o.SavedTo)
		},
	})
}
