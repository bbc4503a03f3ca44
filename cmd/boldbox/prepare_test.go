package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boldbox/boldbox/trainer/simulate"
)

// writeFMRIPrep is "fmriprep REGIONS DIR [PEOPLE]". It writes three people: one with
// two runs, one with one, and one who moved. With a number it writes that many, and DIR.csv.
func writeFMRIPrep(ts *testscript.TestScript, _ bool, args []string) {
	study := studyOf(ts, args)
	runs := []simulate.Acquisition{{Subject: 100, Run: 1}, {Subject: 100, Run: 2}, {Subject: 101}, {Subject: 102, Motion: 1}}
	if len(args) > 2 {
		people, err := strconv.Atoi(args[2])
		ts.Check(err)
		table := "id,diagnosis\n"
		runs = nil
		for i := 200; i < 200+people; i++ {
			runs = append(runs, simulate.Acquisition{Subject: i, Motion: 0.1})
			table += fmt.Sprintf("%s,%s\n", simulate.Label(i), map[bool]string{true: "autism", false: "control"}[study.Subject(i).Case])
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[1]+".csv"), []byte(table), 0o600))
	}
	ts.Check(study.WriteFMRIPrep(ts.MkAbs(args[1]), runs...))
}

// sameResults is "sameresults A B". It compares two tables of scores, but for their files and packs.
func sameResults(ts *testscript.TestScript, _ bool, args []string) {
	var tables [2]string
	for i := range tables {
		rows, err := csv.NewReader(strings.NewReader(ts.ReadFile(args[i]))).ReadAll()
		ts.Check(err)
		for _, row := range rows {
			for column := range strings.FieldsSeq("status probability output_0 output_1 note subject runs minutes mean_fd validated") {
				tables[i] += row[slices.Index(rows[0], column)] + "|"
			}
			tables[i] += "\n"
		}
	}
	if tables[0] != tables[1] {
		ts.Fatalf("the results differ:\n%s\n%s", tables[0], tables[1])
	}
}
