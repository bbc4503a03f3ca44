package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boldbox/boldbox/trainer/simulate"
	"github.com/boldbox/boldbox/trainer/split"
)

// faultySites is "faultysites". It writes a folder and a table for sound sites, and for each kind of fault.
func faultySites(ts *testscript.TestScript, _ bool, _ []string) {
	const regions, each = 60, 40
	study := simulate.New(simulate.Config{Subjects: 60, Sites: 3, Regions: regions, TimePoints: 80, Effect: 3, Seed: 1})
	write := func(name, text string) { ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o600)) }
	for k, site := range []string{"earlier", "north", "south", "east", "swapped", "shuffled"} {
		ts.Check(os.MkdirAll(ts.MkAbs(site), 0o755))
		table := "id,diagnosis\n"
		for i := 100 + k*each; i < 100+(k+1)*each; i++ {
			table += fmt.Sprintf("p%d,%s\n", i, map[bool]string{true: "autism", false: "control"}[study.Subject(i).Case != (site == "swapped")])
			file := fmt.Sprintf("%s/p%d_rois_%s.1D", site, i, study.Atlas().Name)
			ts.Check(study.WriteScan(ts.MkAbs(file), i))
			if site == "shuffled" {
				lines := strings.Split(strings.TrimSpace(ts.ReadFile(file)), "\n")
				for j := 1; j < len(lines); j++ { // the first names the regions
					lines[j] = strings.Join(split.Pick(strings.Fields(lines[j]), rand.New(rand.NewPCG(1, 1)).Perm(regions)), "\t")
				}
				write(file, strings.Join(lines, "\n")+"\n")
			}
		}
		write(site+".csv", table)
	}
	north := ts.ReadFile("north.csv")
	write("other.csv", strings.ReplaceAll(north, "autism", "ADHD"))
	write("tiny.csv", "id,diagnosis\np140,autism\np141,control\n")
}
