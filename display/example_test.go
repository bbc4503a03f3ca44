package display_test

import (
	"fmt"
	"image"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
)

func ExampleRender() {
	state := display.State{Screen: display.Results, Site: "Riverside Clinic", SafeToRemove: true}
	state.Run.Scans = []display.Scan{{Name: "sub-01.1D", Probability: 0.23, Low: 0.4, High: 0.6, Call: modelpack.Control}}
	size := image.Pt(800, 480)
	for state.Page = range display.Pages(state, size) {
		picture := display.Render(state, size)
		fmt.Println("page", state.Page+1, "is", picture.Bounds().Size())
	}
	// Output: page 1 is (800,480)
}
