package labels

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func letters(table *Table) string {
	var b strings.Builder
	for _, row := range table.Rows {
		b.WriteByte("-oAC"[row.Diagnosis])
	}
	return b.String()
}

func describe(table *Table) string {
	var b strings.Builder
	for _, r := range table.Rows {
		fmt.Fprintln(&b, r.ID, r.Site, r.Age, r.Sex, r.Motion)
	}
	return b.String() + letters(table)
}

func workbook(tb testing.TB, sheets ...[][]any) string {
	tb.Helper()
	book := excelize.NewFile()
	for s, rows := range sheets {
		name := fmt.Sprint("Sheet", s+1)
		_, err := book.NewSheet(name)
		check(tb, err)
		for r, row := range rows {
			check(tb, book.SetSheetRow(name, fmt.Sprint("A", r+1), &row))
		}
	}
	data, err := book.WriteToBuffer()
	check(tb, err)
	return data.String()
}

const clean = "id,diagnosis,site,age,sex,mean_fd\n" +
	"P1,autism,North,12.5,male,0.125\nP2,control,North,9,female,\nP3,ADHD,South,,male,0.3\n"

func TestSavedInAnyWay(t *testing.T) {
	const want = "P1 North 12.5 male 0.125\nP2 North 9 female NaN\nP3 South NaN male 0.3\nACo"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))
	check(t, err)
	for name, content := range map[string]string{
		"clean":           clean,
		"decimal commas":  replace(",", ";", ".", ","),
		"quoted commas":   replace("12.5", `"12,5"`),
		"byte-order mark": "\uFEFF" + clean,
		"UTF-16":          utf16,
		"old line ends":   replace("\n", "\r"),
		"spaces":          replace(",", " , "),
		"titles":          "Autism study, spring\nDiagnosis,,,\n\n" + clean,
		"separator line":  "sep=;\n" + replace(",", ";"),
		"blank rows":      replace("\n", "\n\n,,,,,\n"),
		"empty columns":   replace("\n", ",,\n"),
		"header again":    replace("P3", "id,diagnosis,site,age,sex,mean_fd\nP3"),
		"letter case":     replace("id,diagnosis", "ID,Diagnosis", "autism", "AUTISM", "North,9", "NORTH,9", "female", "F"),
		"other headings":  replace("id,", "Participant ID,", "age", "Age (years)", "sex", "Gender", "site", "Centre"),
		"full width":      replace("12.5", "１２．５", "control", "ｃｏｎｔｒｏｌ", "North,9", "North.\u00a0,9"),
		"missing marks":   replace("female,", "female,n/a", "South,", "South,unknown"),
		"workbook": workbook(t, [][]any{{"Read me"}}, [][]any{
			{"Autism study"}, {}, {nil, "ID", "Diagnosis", "Site", "Age", "Sex", "Mean FD"},
			{nil, "P1", "ASD", "North", 12.5, "M", 0.125, "rescan"}, {nil, "P2", "TD", "North", 9, "F"}, {},
			{nil, "P3", "ADHD", "South", nil, "M", 0.3},
		}),
	} {
		t.Run(name, func(t *testing.T) {
			table, err := Read(save(t, content), Options{})
			check(t, err)
			if got := describe(table); got != want || table.Notes != nil {
				t.Errorf("got\n%s\n%q", got, table.Notes)
			}
		})
	}
}

func TestCodings(t *testing.T) {
	flags := func(autism, control string) Options {
		return Options{Case: strings.Fields(autism), Control: strings.Fields(control)}
	}
	for _, c := range []struct {
		column, cells string
		options       Options
		want, err     string
	}{
		{column: "DX_GROUP", cells: "1|2|1.0|-9999", want: "ACA-"},
		{column: "DX_GROUP", cells: "1|0", err: "--autism VALUE and --control VALUE"},
		{column: "DX_GROUP", cells: "1|2|3", err: "--autism VALUE and --control VALUE"},
		{column: "DX_GROUP", cells: "Autism|Control", want: "AC"},
		{column: "DX_GROUP", cells: "1|2", options: flags("2", "1"), want: "CA"},
		{column: "diagnosis", cells: "1|2", err: "--autism VALUE and --control VALUE"},
		{column: "autism", cells: "1|0", err: "--autism VALUE and --control VALUE"},
		{column: "autism", cells: "Yes|no|TRUE", want: "ACA"},
		{column: "diagnosis", cells: "yes|no", err: "--autism VALUE and --control VALUE"},
		{column: "label", cells: "1|0", options: flags("1", ""), err: "with --control VALUE"},
		{column: "label", cells: "1.0|-1|2", options: flags("1", "-1"), want: "ACo"},
		{column: "label", cells: "1|0", options: flags("1", "1.0"), err: "both --autism and --control"},
		{column: "label", cells: "1|0", options: flags("1", "2"), err: "with --control VALUE"},
		{column: "group", cells: "ASD|Typically developing|Asperger's|PDD-NOS|HC", want: "ACAAC"},
		{column: "group", cells: "ASD|TD|ADHD|ASD?|ASD-|non-ASD|ASD+ADHD|n/a", want: "ACooooo-"},
		{column: "group", cells: "ASD|ADHD", err: "with --control VALUE"},
		{column: "group", cells: "ASD|ADHD", options: flags("ASD", ""), err: "with --control VALUE"},
		{column: "group", cells: "patient|control", err: "with --autism VALUE"},
		{column: "group", cells: "Patient|control|ASD", options: flags("patient", ""), want: "ACo"},
		{column: "group", cells: "ASD|TD|1", err: "--autism VALUE"},
		{column: "group", cells: "n/a|n/a", err: "--label-column"},
		{column: "Befund", cells: "ASD|TD", err: "--label-column"},
		{column: "Befund", cells: "ASD|TD", options: Options{LabelColumn: "befund"}, want: "AC"},
		{column: "group", cells: "ASD|TD", options: Options{IDColumn: "code"}, err: `the name "code"`},
	} {
		t.Run(c.column+" "+c.cells, func(t *testing.T) {
			content := "id," + c.column + "\n"
			for i, cell := range strings.Split(c.cells, "|") {
				content += fmt.Sprintf("%d,%s\n", i, cell)
			}
			table, err := Read(save(t, content), c.options)
			if c.err != "" {
				wantError(t, err, c.err)
				return
			}
			check(t, err)
			if got := letters(table); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	table := [][]any{{"id", "group"}, {1, "ASD"}}
	for content, want := range map[string]string{
		"":                                     "empty",
		"id,group\n":                           "no subjects",
		"code,group\n1,ASD\n":                  "--id-column",
		"id,group\n7,ASD\n8,TD\nsub-007,ASD\n": `twice, as "7" and "sub-007"`,
		"id,group,file\n7,ASD,a\n7,TD,b\n":     "twice",
		"id,age,group\n1,12,5,ASD\n2,9,TD\n":   "has 4 cells and the header has 3",
		"id,dx,group\n1,ASD,TD\n2,TD,ASD\n":    "disagree",
		"id,dx,status\n1,1,normal\n2,0,normal": "--autism",
		"\xd0\xcf\x11\xe0\xa1\xb1":             ".xls",
		workbook(t, table)[:300]:               "workbook",
		workbook(t, table, table):              "both hold a table",
		strings.Repeat("a", maxFileBytes+1):    "limit",
	} {
		_, err := Read(save(t, content), Options{})
		wantError(t, err, want)
	}
}

func TestWorkbookThatUnpacksTooLarge(t *testing.T) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: maxUnpackedBytes + 1})
	check(t, err)
	check(t, archive.Close())
	_, err = Read(save(t, data.String()), Options{})
	wantError(t, err, "limit")
}

func TestDetails(t *testing.T) {
	table, err := Read(save(t, `id,group,diagnosis,site,sex,age,Age (months)
1,Monday,ASD,UM_1,1,89+,3
2,Friday,TD,UM_2,2,,3
,Friday,TD,,,,
3,Friday,TD,site_1,,,3
4,Friday,TD,site_2,,,3
5,Friday,TD,MAX_MUN,,,3
`), Options{})
	check(t, err)
	const want = "1 UM NaN  NaN\n2 UM NaN  NaN\n3 site_1 NaN  NaN\n4 site_2 NaN  NaN\n5 MAX_MUN NaN  NaN\nACCCC"
	if got := describe(table); got != want {
		t.Errorf("got\n%s", got)
	}
	if notes := strings.Join(table.Notes, "\n"); !strings.Contains(notes, `"89+"`) || !strings.Contains(notes, "no id") || !strings.Contains(notes, "sex is") {
		t.Errorf("notes: %s", notes)
	}
}

func TestABIDE(t *testing.T) {
	table, err := Read(need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv"), Options{})
	check(t, err)
	var sites []string
	for _, row := range table.Rows {
		sites = append(sites, row.Site)
	}
	slices.Sort(sites)
	groups := letters(table)
	if a, c, s := strings.Count(groups, "A"), strings.Count(groups, "C"), len(slices.Compact(sites)); a != 539 || c != 573 || s != 17 {
		t.Errorf("%d with autism and %d controls at %d sites", a, c, s)
	}
	if !strings.HasPrefix(describe(table), "50002 PITT 16.77 male 0.1168276402\n") {
		t.Errorf("first row: %+v", table.Rows[0])
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(clean), "P1_run2.1D")
	f.Add([]byte("SUB_ID;FILE_ID;DX_GROUP;fold\n50003;Pitt_0050003;1;1\n7;no_filename;2;2\n"), "7/sub-07_ses-1.tsv")
	f.Add([]byte(workbook(f, [][]any{{"id", "dx"}, {1, "ASD"}})), "1.csv")
	f.Add([]byte("id,dx,age\nM\xfcller,ASD,999\nM\xf6ller,TD,0\n"+strings.Repeat(",", 300)), "M%FCller.1D")
	f.Add([]byte(rawWorkbook(f, `<row r="1048576"><c r="XFD1048576" t="s"><v>0</v></c></row>`, "<si><r><t>a_x000D_</t></r><rPh><t>b</t></rPh></si>")), "1")
	f.Add([]byte(rawWorkbook(f, strings.Repeat("<a>", 40), "")), "1")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		sheets, err := decodeSheets(bytes.Clone(data))
		if err != nil {
			return
		}
		if folds, err := parseFolds(sheets); err == nil {
			if fold, _ := folds.Of(name); fold < 0 {
				t.Errorf("fold %d", fold)
			}
		}
		table, err := parse(sheets, Options{})
		if err != nil {
			return
		}
		for _, row := range table.Rows {
			if row.ID == "" || row.Age < 0 || row.Age > oldestAge || row.Diagnosis == Control && canonical(row.Written) == "1" {
				t.Errorf("row %+v", row)
			}
		}
		if rows, err := table.Join([]string{name}); err == nil && (rows[0] < NoRow || rows[0] >= len(table.Rows)) {
			t.Errorf("row %d of %d", rows[0], len(table.Rows))
		}
	})
}
