package scanfile_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/boldbox/boldbox/connectome/scanfile"
)

func ExampleReader() {
	file := strings.NewReader("#1 #2 #3\n1.5 2.5 0.5\n0.5 1.5 3.5\n2.5 0.25 1.5\n1.25 3.5 2.5\n")
	for scan, err := range new(scanfile.Reader).Read(file) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(scan.Kind, "of", scan.Regions, "regions at", scan.TimePoints, "time points")
	}
	// Output: time series of 3 regions at 4 time points
}
