package labels

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func tableOf(ids ...string) (*Table, error) {
	s := sheet{rows: []record{newRecord([]string{"id", "group", "file"})}}
	for _, id := range ids {
		id, file, _ := strings.Cut(id, "=")
		s.rows = append(s.rows, newRecord([]string{id, "autism", file}))
	}
	return parse([]sheet{s}, Options{})
}

func TestJoin(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ ids, files, want string }{
		{"50003 200", "Pitt_0050003_rois_cc200.1D", "50003"},
		{"50003.0", "50003.mat", "50003.0"},
		{"5.000300000000000000e+04", "50003.mat", "5.000300000000000000e+04"},
		{"1.23457E+11", "123456789012.mat", "none"},
		{"0050003", "sub-50003_bold.nii.gz", "0050003"},
		{"50682 1", "Leuven_1_0050682_rois_cc200.1D", "50682"},
		{"50003", "Pitt_0050003.1D Copy_of_Pitt_0050003_(2).1D", "50003 50003"},
		{"5000 500031", "Pitt_0050003.1D", "none"},
		{"sub-01 sub-02", "sub-01/ses-2/sub-01_ses-2_seg-Schaefer200_timeseries.tsv", "sub-01"},
		{"sub-01 sub-10", "sub-1.tsv sub-010.tsv sub-100.tsv", "sub-01 sub-10 none"},
		{"sub-01", "sub-control01_bold.tsv sub-01b_bold.tsv", "none none"},
		{"AB-CD", "sub-abcd_bold.tsv", "AB-CD"},
		{"1 2", "patient_7_run_1.csv patient_2_run_1.csv 1a.csv", "none 2 none"},
		{"1 2 160", "ROISignals_Sub_002.txt x_rois_dosenbach160.1D", "2 none"},
		{"P1 P10 P1_B", "p01.csv P-10_rest.csv p1_b_rest.csv", "P1 P10 P1_B"},
		{"site1_7 site2_7", "site2_007_run1.csv", "site2_7"},
		{"Zoë Joe", "ZOE\u0308_rest.csv", "Zoë"},
		{"P7 7", "P7/timeseries.csv 7/timeseries.csv", "P7 7"},
		{"a.1D b.1D", "scans/b.1D", "b.1D"},
		{"1=scan_2.csv 2=scan_1.csv 3=scan_9.csv", "scan_1.csv scan_3.csv", "2 none"},
		{"50003=Pitt_0050003", "50003.mat", "50003"},
		{"7=a.csv 7=b.csv", "b.csv", "7"},
		{"7=7/ts.csv 8=8/ts.csv", "8/ts.csv", "8"},
		{"1 7", "7_1.csv", refused},
		{"1 2", "UM_1_0050272.1D", refused},
		{"1 2", "1/Pitt_0050003.1D", refused},
		{"50003 50004", "50003/Pitt_0050004.1D", refused},
		{"50003 50004", "50003/50004.1D", refused},
		{"1 2", "asd_01.csv control_01.csv", refused},
		{"1 2", "north/01.csv south/01.csv", refused},
		{"1 2", "ses-1/01.csv ses-2/01.csv", "1 1"},
		{"sub-01", "north/sub-01/sub-01_bold.tsv south/sub-01/sub-01_bold.tsv", refused},
		{"sub-01", "sub-01/ses-a/func/sub-01_ses-a_bold.tsv sub-01/ses-b/func/sub-01_ses-b_bold.tsv", "sub-01 sub-01"},
	} {
		table, err := tableOf(strings.Fields(c.ids)...)
		check(t, err)
		rows, err := table.Join(strings.Fields(c.files))
		var got []string
		if err != nil {
			got = []string{refused}
		}
		for _, row := range rows {
			if row == NoRow {
				got = append(got, "none")
			} else {
				got = append(got, table.Rows[row].ID)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s among %s: got %s (%v), want %s", c.files, c.ids, got, err, c.want)
		}
	}
}

func TestAScanJoinsItsOwnRowOrNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfNDistinct(rapid.OneOf(rapid.IntRange(0, 9), rapid.IntRange(0, 60000)), 2, 20, rapid.ID).Draw(t, "ids")
		idForm := rapid.SampledFrom([]string{"%d", "%07d", "sub-%02d", "%d.0"}).Draw(t, "id form")
		fileForm := rapid.SampledFrom([]string{
			"%d.csv", "Pitt_%07d_rois_cc200.1D", "sub-%03d_ses-2_run-1_timeseries.tsv", "s%d_run3.txt.gz", "%d/series.npy",
		}).Draw(t, "file form")
		var ids, files []string
		for _, n := range numbers {
			ids, files = append(ids, fmt.Sprintf(idForm, n)), append(files, fmt.Sprintf(fileForm, n))
		}
		table, err := tableOf(ids[1:]...)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := table.Join(files)
		if err != nil {
			t.Fatal(err)
		}
		for i, row := range rows {
			if row != i-1 {
				t.Fatalf("%s joined row %d of %s", files[i], row, ids[1:])
			}
		}
	})
}

func TestFolds(t *testing.T) {
	folds, err := ReadFolds(save(t, "Ten folds\nSUB_ID;Fold\n50003;1\n\n50004;10,0\n7;0\n8;\n"))
	check(t, err)
	for id, want := range map[string]int{"50003": 1, "sub-0050004": 10, "Pitt_0050003": 1, "007": 0, "P7": -1, "8": -1, "5": -1} {
		if got, ok := folds.Of(id); ok != (want >= 0) || ok && got != want {
			t.Errorf("the fold of %s is %d, %v; want %d", id, got, ok, want)
		}
	}
	for content, want := range map[string]string{
		"id,fold\n1,1\n01,2\n": "twice",
		"id,fold\n1,1.5\n":     "whole number",
		"id,part\n1,1\n":       `head it "fold"`,
	} {
		_, err := ReadFolds(save(t, content))
		wantError(t, err, want)
	}
}
