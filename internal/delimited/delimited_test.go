package delimited

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadAll(t *testing.T) {
	want := [][]string{{"id", "group", "age"}, {"sub 1", "ASD", "7,5"}, {"sub 2", "TD", "12"}}
	for name, text := range map[string]string{
		"commas":     "id,group,age\nsub 1,ASD,\"7,5\"\nsub 2, TD ,12",
		"semicolons": "\ufeffid;group;age\r\n;;\r\nsub 1;ASD;7,5\r\n\r\nsub 2;TD;12\r\n",
		"tabs":       "id\tgroup\tage\rsub 1\tASD\t7,5\rsub 2\tTD\t12\r",
		"spaces":     "id  group age\n\"sub 1\" ASD\t7,5\n \"sub 2\" TD 12\n",
		"UTF-16":     "\xff\xfe" + strings.Join(strings.Split("id|group|age\nsub 1|ASD|7,5\nsub 2|TD|12\n", ""), "\x00") + "\x00",
	} {
		if got, err := ReadAll(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q and error %v", name, got, err)
		}
	}
}

func TestReadAllKeepsTitlesAndQuotedLines(t *testing.T) {
	got, err := ReadAll(strings.NewReader("Cohort; spring\nid,note\n1,\"said \"\"no\"\"\ntwice\"\n2,\n"))
	if want := [][]string{{"Cohort; spring"}, {"id", "note"}, {"1", "said \"no\"\ntwice"}, {"2", ""}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q and error %v", got, err)
	}
}

func TestStrayQuoteStaysInItsRow(t *testing.T) {
	for typed, note := range map[string]string{`"shy" child`: `"shy" child`, `"shy" `: "shy", `"shy`: `"shy`, `5" tall`: `5" tall`} {
		got, err := ReadAll(strings.NewReader("id,note,group\n1," + typed + ",ASD\n2,\"calm, tall\",TD\n"))
		if want := [][]string{{"id", "note", "group"}, {"1", note, "ASD"}, {"2", "calm, tall", "TD"}}; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q and error %v", typed, got, err)
		}
	}
}

func TestReadAllRefusals(t *testing.T) {
	for cause, text := range map[string]string{"not text": "PK\x03\x04\x00", "limit of 32 MiB": strings.Repeat("a", MaxTableBytes+1)} {
		if _, err := ReadAll(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got error %v, want %q", err, cause)
		}
	}
}

func TestCells(t *testing.T) {
	for line, want := range map[string][]string{
		`, a ,"b,c",5" disc,`: {"", "a", "b,c", `5" disc`, ""},
		`"open,b`:             {`"open`, "b"},
	} {
		var got []string
		for _, cell := range Cells([]byte(line), ',') {
			got = append(got, string(cell))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gave %q", line, got)
		}
	}
}

func allLines(src io.Reader) (all []Line, err error) {
	var lines Lines
	for lines.Reset(src); ; {
		line, err := lines.Next()
		if err != nil {
			return all, err
		}
		line.Text = slices.Clone(line.Text)
		all = append(all, line)
	}
}

func TestLines(t *testing.T) {
	got, err := allLines(iotest.OneByteReader(strings.NewReader("a\r\n\r\n,,\rb\nc")))
	if want := []Line{{Text: []byte("a"), Number: 1, Ended: true}, {Text: []byte("b"), Number: 4, Ended: true}, {Text: []byte("c"), Number: 5, Ended: false}}; !errors.Is(err, io.EOF) || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and error %v", got, err)
	}
}

func TestLinesLimits(t *testing.T) {
	for _, text := range []string{strings.Repeat("\n", MaxLines+1), strings.Repeat("a", MaxLineBytes+1)} {
		if _, err := allLines(strings.NewReader(text)); !strings.Contains(err.Error(), "limit") {
			t.Errorf("got error %v", err)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("a" + strings.Repeat(",", MaxColumns) + "\n\"b\n")
	f.Add("id;\"a;b\"\r\n1;2\r3")
	f.Fuzz(func(t *testing.T, text string) {
		whole, _ := allLines(strings.NewReader(text))
		if piecemeal, _ := allLines(iotest.OneByteReader(strings.NewReader(text))); !reflect.DeepEqual(whole, piecemeal) {
			t.Errorf("lines depend on the size of reads: %v and %v", whole, piecemeal)
		}
		rows, _ := ReadAll(strings.NewReader(text))
		if slices.ContainsFunc(rows, func(row []string) bool { return strings.Join(row, "") == "" }) {
			t.Errorf("a blank row in %q", rows)
		}
	})
}
