package sensors_test

import (
	"fmt"
	"log"
	"time"

	"github.com/boldbox/boldbox/sensors"
)

// The common INA219 board has the address 0x40 and a shunt of 0.1 ohms.
func ExampleOpen() {
	meter, err := sensors.Open("1", 0x40, 0.1)
	if err != nil {
		log.Fatal(err)
	}
	defer meter.Close()

	window := meter.Start()
	time.Sleep(time.Second) // the work to measure
	energy, err := window.Stop()
	if err != nil {
		fmt.Println("no measurement:", err)
		return
	}
	fmt.Printf("%.2f J in %v\n", energy.Joules, energy.Duration)
}
