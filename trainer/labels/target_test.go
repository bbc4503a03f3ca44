package labels

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheFlagsNameTheGroupsAndNothingIsGuessed(t *testing.T) {
	const (
		words = "id,diagnosis,sex\n1,ADHD,male\n2,control,female\n3,ASD,Female\n"
		abide = "SUB_ID,DX_GROUP,SEX\n1,1,2\n2,2,1\n3,2,2\n"
	)
	list := strings.Fields
	for _, c := range []struct {
		table string
		flags Groups
		want  string // the target and a letter for each row, or part of the error
	}{
		{words, Groups{}, "autism: o-+"},
		{words, Groups{Case: "Autism"}, "autism: o-+"},
		{words, Groups{Case: "adhd"}, "adhd: +-o"},
		{words, Groups{Case: "ADHD", Control: list("Control")}, "ADHD: +-o"},
		{words, Groups{Case: "ADHD", Control: list("ASD")}, "ADHD vs ASD: +o-"},
		{words, Groups{Case: "female", Control: list("male")}, "female vs male: -++"},
		{words, Groups{Autism: list("ADHD")}, "ADHD: +-o"},
		{words, Groups{Autism: list("ADHD"), Case: "autism"}, "autism: +-o"},
		{words, Groups{Autism: list("ADHD ASD")}, "give them one name with --case"},
		{words, Groups{Case: "epilepsy"}, "--case-value VALUE"},
		{"id,group\n1,patient\n2,HC\n", Groups{Autism: list("patient")}, "autism: +-"},
		{"id,group\n1,ADHD\n2,HC\n", Groups{}, "--case NAME"},
		{"id,ADHD,autism\n1,yes,no\n2,no,yes\n", Groups{Case: "ADHD"}, "ADHD: +-"},
		{abide, Groups{Case: "ADHD"}, "--case-value VALUE and --control VALUE"},
		{abide, Groups{Case: "female", Autism: list("2"), Control: list("1")}, "female: +-+"},
		{abide, Groups{Case: "female", CaseValue: list("2"), Control: list("male"), ControlValue: list("1")}, "female vs male: +-+"},
		{abide, Groups{Case: "2"}, "it has no letter"},
		{words, Groups{Case: "Control"}, "cannot name the cases"},
		{words, Groups{Case: "a\x1b[2J"}, "cannot be printed"},
		{words, Groups{Case: "a vs b"}, "names two groups"},
		{words, Groups{Case: strings.Repeat("a", 41)}, "longer than 40"},
	} {
		var table *Table
		o, err := c.flags.Options(Options{})
		if err == nil {
			table, err = ReadFS(fstest.MapFS{"t.csv": {Data: []byte(c.table)}}, "t.csv", o)
		}
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: got %v, want %q", c.flags, err, c.want)
			}
			continue
		}
		got := o.Target.Name() + ": "
		for _, row := range table.Rows {
			got += [...]string{Missing: "?", Other: "o", Case: "+", Control: "-"}[row.Diagnosis]
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.flags, got, c.want)
		}
	}
}
