package labels

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestImpossibleAges(t *testing.T) {
	for _, c := range []struct{ cells, want, note string }{
		{"12 999 -9999 0 -1 99 888 130", "[12 NaN NaN NaN NaN NaN NaN NaN]", `7 rows, where the table has "999", "-9999", "0"`},
		{"0 0.5 1 n/a", "[0 0.5 1 NaN]", ""},
		{"70 77 85 99", "[70 77 85 99]", ""},
		{"99 99", "[NaN NaN]", `"99"`},
		{"96 130 144 200", "[NaN NaN NaN NaN]", "in years"},
	} {
		var table Table
		got := fmt.Sprint(table.ages(strings.Fields(c.cells)))
		if notes := strings.Join(table.Notes, ""); got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s gave %s and the note %q", c.cells, got, notes)
		}
	}
	if got := fmt.Sprint(new(Table).motions([]string{"0", "1.5", "999", "-9"})); got != "[0 1.5 NaN NaN]" {
		t.Errorf("motion is %s", got)
	}
}

func TestRowsWithoutIDsShareOneNote(t *testing.T) {
	table, err := Read(save(t, "id,dx\n1,ASD\n"+strings.Repeat(",TD\n", 500)), Options{})
	check(t, err)
	if len(table.Notes) != 1 || !strings.HasSuffix(table.Notes[0], "and 494 more") {
		t.Errorf("notes: %.300q", table.Notes)
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	table, err := Read(save(t, "id,dx\nMüller,ASD\nM\xf6ller,TD\n9,TD\nE9,TD\n\x82\xa0,TD\n"), Options{})
	check(t, err)
	rows, err := table.Join([]string{"M%FCller.1D", "M%F6ller.1D", "M%25F6ller_features.npy", "%E9.1D", "%82%A0.1D", "%82%A2.1D"})
	check(t, err)
	if want := []int{0, 1, 1, NoRow, 4, NoRow}; !slices.Equal(rows, want) {
		t.Errorf("got the rows %v, want %v", rows, want)
	}
}
