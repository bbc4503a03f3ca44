package labels_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/trainer/labels"
)

func TestARowForEachVisit(t *testing.T) {
	read := func(rows string) (*labels.Table, error) {
		return labels.ReadFS(fstest.MapFS{"t.csv": {Data: []byte("participant_id,session_id,group,age\n" + rows)}}, "t.csv", labels.Options{})
	}
	table, err := read("sub-01,ses-1,,9\nsub-01,ses-2,autism,11\nsub-02,1,control,20\nsub-02,2,,22\n")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := table.Join([]string{"sub-01_ses-01_bold.nii", "sub-01_ses-02_bold.nii", "sub-02/ses-2/sub-02.1D"})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []labels.Row{{Age: 9, Diagnosis: labels.Case}, {Age: 11, Diagnosis: labels.Case}, {Age: 22, Diagnosis: labels.Control}} {
		if got := table.Rows[rows[i]]; got.Age != want.Age || got.Diagnosis != want.Diagnosis {
			t.Errorf("scan %d has the row %+v", i, got)
		}
	}
	for rows, want := range map[string]string{
		"1,1,autism,9\n1,2,control,11\n2,1,control,9\n": "two diagnoses",
		"1,1,autism,9\n1,1,autism,11\n2,1,control,9\n":  "twice",
	} {
		if _, err := read(rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", rows, err, want)
		}
	}
}
