package labels

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/allocated"
)

// rawWorkbook has one subject, and then the rows given as XML.
func rawWorkbook(tb testing.TB, rows, shared string) string {
	tb.Helper()
	cell := func(text string) string { return `<c t="inlineStr"><is><t>` + text + `</t></is></c>` }
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for _, part := range [][2]string{
		{"_rels/.rels", `<Relationships><Relationship Type="x/officeDocument" Target="/xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook><sheets><sheet name="a" r:id="1"/><sheet name="b" state="hidden" r:id="1"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="1" Target="Sheet.xml"/><Relationship Type="x/sharedStrings" Target="s.xml"/></Relationships>`},
		{"xl/s.xml", "<sst>" + shared + "</sst>"},
		{"xl/Sheet.xml", "<worksheet><row>" + cell("id") + cell("dx") + "</row><row>" + cell("P1") + cell("ASD") + "</row>" + rows + "</worksheet>"},
	} {
		w, err := archive.Create(part[0])
		check(tb, err)
		_, err = io.WriteString(w, part[1])
		check(tb, err)
	}
	check(tb, archive.Close())
	return data.String()
}

func TestWorkbookTexts(t *testing.T) {
	table, err := Read(save(t, rawWorkbook(t, `<row><c t="s"><v>0</v></c><c t="str"><f>A1</f><v>TD</v></c></row>`,
		"<si><r><t>P_x002D_</t></r><r><t>2</t></r><rPh><t>pi</t></rPh></si>")), Options{})
	check(t, err)
	if table.Rows[1].ID != "P-2" || letters(table) != "AC" {
		t.Errorf("got %+v", table.Rows)
	}
}

func TestOddTablesTakeLittleMemory(t *testing.T) {
	numbered := func(format string, n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i+2)
		}
		return text.String()
	}
	const farCell = `<row><c><v>%d</v></c><c r="XFD1"><v>1</v></c></row>`
	long := "<si><t>" + strings.Repeat("a", 200_000) + "</t></si>"
	for name, c := range map[string]struct{ content, refusal string }{
		"nested tags":      {rawWorkbook(t, strings.Repeat("<a>", 1e6), ""), "nest deeper"},
		"many attributes":  {rawWorkbook(t, "<a"+strings.Repeat(` b=""`, 1e6)+"/>", ""), "limit of 256 KiB"},
		"column XFD":       {rawWorkbook(t, numbered(farCell, 500), ""), ""},
		"much of XFD":      {rawWorkbook(t, numbered(farCell, 2100), ""), "limit of 32 MiB"},
		"beyond XFD":       {rawWorkbook(t, `<row><c r="ZZZZZZZZZZZZZZZ1"/></row>`, ""), "limit of 16384"},
		"far row":          {rawWorkbook(t, `<row r="2000000000"><c r="A2000000000"><v>2</v></c></row>`, ""), ""},
		"long text":        {rawWorkbook(t, "", "<si><t>"+strings.Repeat("a", 4<<20)+"</t></si>"), "limit of 256 KiB"},
		"many long texts":  {rawWorkbook(t, "", strings.Repeat(long, 90)), "16 MiB"},
		"one text, reused": {rawWorkbook(t, strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 1000), long), "limit of 32 MiB"},
		"line of commas":   {"id,dx\nP1,ASD\n" + strings.Repeat(",", 8<<20), "limit of 1 MiB"},
		"quoted breaks":    {"id,dx\n" + strings.Repeat("\"\n\",", 1<<20), "row"},
		"wide header":      {"id,dx" + strings.Repeat(",", 16000) + "x\n" + numbered("%d,ASD\n", 5000), ""},
		"many rows":        {"id,dx\n" + strings.Repeat("1,a\n", 2<<20), "limit of 100000"},
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, c.content)
			allocated.AtMost(t, 64<<20, func() {
				if _, err := Read(path, Options{}); c.refusal == "" {
					check(t, err)
				} else {
					wantError(t, err, c.refusal)
				}
			})
			allocated.AtMost(t, 64<<20, func() { _, _ = ReadFolds(path) })
		})
	}
}
