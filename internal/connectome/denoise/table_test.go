package denoise

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheDescriptionPicksTheComponents(t *testing.T) {
	var names, values, entries []string
	for i, mask := range strings.Fields("CSF CSF WM combined combined combined combined combined combined") {
		name := fmt.Sprintf("a_comp_cor_%02d", i)
		names, values, entries = append(names, name), append(values, fmt.Sprint(i)), append(entries, fmt.Sprintf(`%q: {"Mask": %q}`, name, mask))
	}
	table := strings.Join(names, "\t") + "\n" + strings.Join(values, "\t") + "\n"
	c, err := ReadTable(strings.NewReader(table), strings.NewReader(`{"SamplingFrequency": 0.5, `+strings.Join(entries, ",")+"}"))
	if err != nil || !slices.Equal(slices.Concat(c.Components...), []float64{3, 4, 5, 6, 7}) {
		t.Errorf("got %+v, %v", c, err)
	}
	if c, err := ReadTable(strings.NewReader("csf\t"+strings.Replace(table, "\n", "\n0\t", 1)), nil); err != nil || len(c.Components) > 0 {
		t.Errorf("without the description, got %+v, %v", c, err)
	}
}

func TestDamagedTablesAreRefused(t *testing.T) {
	for table, want := range map[string]string{
		"":                               "empty",
		"A title\ncsf\n1\n":              "no known column",
		"csf\ttrans_x\n":                 "no rows",
		"csf\ttrans_x\n1\t2\n3":          "line 3: 1 cells",
		"csf\ttrans_x\n1\ttwo\n":         "line 2: column 2: not a number",
		strings.Repeat("0\n", maxRows+1): "more rows",
	} {
		if _, err := ReadTable(strings.NewReader(table), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("0\n0.1\n", "")
	f.Add("a_comp_cor_00"+strings.Repeat(",", 300)+"\n0\n", `{"a": [[1]], "a_comp_cor_00": 3, "b": {}`)
	table := "trans_x\ttrans_y\ttrans_z\trot_x\trot_y\trot_z\ta_comp_cor_00\tnon_steady_state_outlier00\tmotion_outlier00\n"
	f.Add(table+strings.Repeat("0\t1\t2\t0\t0\t0\t0.5\t0\t0\n", 40), `{"a_comp_cor_00": {"Mask": "combined"}}`)
	f.Fuzz(func(t *testing.T, table, description string) {
		c, err := ReadTable(strings.NewReader(table), strings.NewReader(description))
		if err != nil {
			return
		}
		rows := slices.Max(c.lengths())
		if err := c.checkLength(rows); err != nil {
			t.Fatal(err)
		}
		for _, s := range strategies {
			if scan := seriesOf(rows, 6, wave); s.Prepare(scan, c) == nil && scan.Minutes < MinMinutes {
				t.Errorf("%s passed %g minutes", s.Name, scan.Minutes)
			}
		}
	})
}
