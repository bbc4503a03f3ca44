package coordinator_test

import (
	"errors"
	"fmt"
	"os"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "federation")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	host, err := coordinator.Open(dir, coordinator.Options{})
	if err != nil {
		panic(err)
	}
	defer host.Close()

	// The enrolment goes to the site, whose uplink.Client connects once host.Serve runs.
	enrolment, err := host.Add("Leeds", "127.0.0.1:7443")
	if err != nil {
		panic(err)
	}
	fmt.Println(enrolment.Site, "dials", enrolment.Address)

	_, err = coordinator.Open(dir, coordinator.Options{})
	fmt.Println("a second coordinator is refused:", errors.Is(err, coordinator.ErrBusy))
	// Output:
	// Leeds dials 127.0.0.1:7443
	// a second coordinator is refused: true
}
