package labels

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestREDCapRowsAreMerged(t *testing.T) {
	const export = "record_id,redcap_event_name,date,diagnosis,age\n1,intake,May,autism,\n2,intake,May,control,9\n1,scan,June,,12\n2,scan,June,control,\n"
	read := func(text string) (*Table, error) {
		return ReadFS(fstest.MapFS{"a.csv": {Data: []byte(text)}}, "a.csv", Options{})
	}
	table, err := read(export)
	if err != nil || len(table.Rows) != 2 || table.Rows[0].Diagnosis != Case || table.Rows[0].Age != 12 || table.Rows[1].Age != 9 {
		t.Fatalf("got %+v, %v", table, err)
	}
	rows, err := table.Join([]string{"ROI_Subject001_Condition002.mat", "p/2_001.netts"})
	if err != nil || rows[0] != 0 || rows[1] != 1 {
		t.Errorf("the scans' rows are %v, with error %v", rows, err)
	}
	if _, err := read(export + "1,review,July,control,\n"); err == nil || !strings.Contains(err.Error(), "two diagnoses") {
		t.Errorf("two diagnoses give the error %v", err)
	}
}
