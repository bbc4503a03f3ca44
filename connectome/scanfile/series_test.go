package scanfile

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/boldbox/boldbox/connectome"
)

// savings are the ways in which people and programs save a table.
var savings = map[string]func(cells) string{
	"tabs":                func(c cells) string { return c.join("\t") },
	"commas":              func(c cells) string { return c.join(",") },
	"commas and spaces":   func(c cells) string { return c.join(", ") },
	"bars":                func(c cells) string { return c.join(" | ") },
	"CR LF":               func(c cells) string { return strings.ReplaceAll(c.join("\t"), "\n", "\r\n") },
	"CR":                  func(c cells) string { return strings.ReplaceAll(c.join(","), "\n", "\r") },
	"no last line end":    func(c cells) string { return strings.TrimSuffix(c.join(","), "\n") },
	"blank rows":          func(c cells) string { return "\n" + strings.ReplaceAll(c.join(","), "\n", "\n,,,\n \n") },
	"trailing separators": func(c cells) string { return strings.ReplaceAll(c.join(";"), "\n", ";;\n") },
	"margin":              func(c cells) string { return c.beside(make([]string, len(c))...).join(",") },
	"titles":              func(c cells) string { return "Resting state; run 1\nTR,2\n\n" + c.join(",") },
	"comments":            func(c cells) string { return "# made by a script\n" + c.join("\t") + "# 3 runs\n" },
	"fence":               func(c cells) string { return "```csv\n" + c.join(",") + "```\n" },
	"footer":              func(c cells) string { return c.join(",") + "\nExported on 2 May\n" },
	"upper case":          func(c cells) string { return strings.ToUpper(c.join(",")) },
	"decimal commas":      func(c cells) string { return strings.ReplaceAll(c.join(";"), ".", ",") },
	"quotes":              quoted,
	"quoted decimal commas": func(c cells) string {
		return strings.ReplaceAll(quoted(c), ".", ",")
	},
	"byte-order mark": func(c cells) string { return "\ufeff" + c.join(",") },
	"UTF-16": func(c cells) string {
		text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.join("\t"))
		return text
	},
	"gzip": func(c cells) string { return gzipped(c.join("\t")) },
}

func quoted(c cells) string {
	return regexp.MustCompile(`(?m)^.+$`).ReplaceAllString(c.join(`","`), `"$0"`)
}

func TestSeriesInEveryLayoutAndSaving(t *testing.T) {
	const rows = 30
	want, c := noise(rows, testRegions)
	seconds := each(rows, func(i int) any { return float64(i) * 2.5 })
	layouts := map[string]cells{
		"bare":                 c,
		"labels":               c.headed(labels("#")...),
		"bare labels":          c.headed(labels("")...),
		"positions":            c.headed(counting("", 0, testRegions)...),
		"two headers":          c.headed(labels("#")...).headed(counting("", 1, testRegions)...),
		"names":                c.headed(regionNames()...),
		"units":                c.headed(slices.Repeat([]string{"a u"}, testRegions)...).headed(regionNames()...),
		"names reversed":       c.headed(regionNames()...).mirrored(),
		"labels reversed":      c.headed(labels("Mean_")...).mirrored(),
		"positions reversed":   c.headed(counting("ROI_", 1, testRegions)...).mirrored(),
		"pandas index":         c.beside(counting("", 0, rows)...).headed(append([]string{""}, labels("")...)...),
		"R row names":          c.beside(counting("", 1, rows)...).headed(counting("V", 1, testRegions)...),
		"time":                 c.beside(seconds...).headed(append([]string{"Time (s)"}, regionNames()...)...),
		"unnamed time":         c.beside(seconds...),
		"rows":                 c.turned(),
		"named rows, reversed": c.headed(regionNames()...).turned().upsideDown(),
		"labelled rows":        c.headed(labels("#")...).turned(),
		"pandas rows":          c.beside(counting("", 0, rows)...).headed(append([]string{""}, labels("")...)...).turned(),
	}
	for layout, table := range layouts {
		for saving, save := range savings {
			t.Run(layout+"/"+saving, func(t *testing.T) {
				scan := readOne(t, testAtlas(), save(table), connectome.Series)
				if scan.Regions != testRegions || scan.TimePoints != rows {
					t.Errorf("got %d regions and %d time points", scan.Regions, scan.TimePoints)
				}
				wantValues(t, scan.Values, want, 0)
			})
		}
	}
}

func TestSpacedSeries(t *testing.T) {
	want, c := noise(30, testRegions)
	for name, file := range map[string]string{
		"savetxt":        "# " + cellsOf(want, testRegions, "%.18e").headed(labels("")...).join(" "),
		"aligned":        cellsOf(want, testRegions, "%+12.4f").join(" "),
		"tabs too":       strings.ReplaceAll(c.join(" "), " -", "\t-"),
		"decimal commas": strings.ReplaceAll(c.join(" "), ".", ","),
		"minus signs":    strings.ReplaceAll(c.join(" "), "-", "−"),
	} {
		t.Run(name, func(t *testing.T) {
			wantValues(t, readOne(t, testAtlas(), file, connectome.Series).Values, want, 0)
		})
	}
}

func TestEveryTimePointIsRead(t *testing.T) {
	for _, rows := range []int{2, 20, 78, 300, 5000} {
		want, c := noise(rows, testRegions)
		wantValues(t, readOne(t, testAtlas(), c.headed(labels("#")...).join("\t"), connectome.Series).Values, want, 0)
	}
}

func TestMissingValues(t *testing.T) {
	want, c := noise(30, testRegions)
	want[0], want[len(want)-1] = math.NaN(), math.NaN()
	for _, mark := range []string{"NaN", "nan", "n/a", "NA", "#N/A", ""} {
		file := c.with(0, 0, mark).with(29, testRegions-1, mark).join(",")
		wantValues(t, readOne(t, testAtlas(), file, connectome.Series).Values, want, 0)
	}
}

func TestGroupedThousands(t *testing.T) {
	for _, file := range []string{"7,014.5\t12.25\n3.5\t-1,000,000.5\n1.5\t2\n", "7.014,5;12,25\n3,5;-1 000 000,5\n1,5;2\n"} {
		wantValues(t, readOne(t, nil, file, connectome.Series).Values, []float64{7014.5, 12.25, 3.5, -1000000.5, 1.5, 2}, 0)
	}
	wantRefusal(t, nil, "987;1,023;995\n1,001;998;940\n970;1,100;999\n", "may group thousands")
}

func TestSquareSeriesNeedsNames(t *testing.T) {
	want, c := noise(testRegions, testRegions)
	for _, table := range []cells{c.headed(labels("#")...), c.headed(labels("")...), c.headed(regionNames()...).turned()} {
		wantValues(t, readOne(t, testAtlas(), table.join(","), connectome.Series).Values, want, 0)
	}
	wantRefusal(t, testAtlas(), c.join(","), "either could be the regions")
	wantRefusal(t, testAtlas(), c.headed(counting("V", 1, testRegions)...).join(","), "either could be the regions")
}

func TestWithoutAtlasSeriesIsAsStored(t *testing.T) {
	_, c := noise(30, testRegions)
	scan := readOne(t, nil, c.headed(labels("#")...).headed(counting("", 1, testRegions)...).join(","), connectome.Series)
	if !slices.Equal(scan.RegionNames, labels("#")) {
		t.Errorf("region names are %q", scan.RegionNames)
	}
	if scan = readOne(t, nil, c.turned().join(","), connectome.Series); scan.Regions != 30 {
		t.Errorf("got %d regions, want the 30 columns", scan.Regions)
	}
}

func TestSeriesRefusals(t *testing.T) {
	_, c := noise(30, testRegions)
	_, narrow := noise(30, testRegions-1)
	_, wide := noise(30, testRegions+1)
	_, short := noise(testRegions, 7)
	_, vectors := noise(testRegions, connectome.Edges(testRegions))
	headed := c.headed(labels("#")...)
	for name, test := range map[string]struct{ file, cause string }{
		"a region short":   {narrow.join(","), "11 columns and 30 rows, but atlas test has 12 regions"},
		"a region over":    {wide.headed(counting("#", 1, 13)...).join(","), "13 regions, but atlas test has 12"},
		"index as region":  {narrow.beside(counting("", 0, 30)...).join(","), "11 columns"},
		"separator at end": {strings.ReplaceAll(narrow.join(","), "\n", ",\n"), "11 columns"},
		"not to be turned": {short.headed(counting("#", 1, 7)...).join("\t"), "7 regions"},
		"other labels":     {c.headed(counting("#", 101, testRegions)...).join(","), `no region "#101"`},
		"other names":      {c.headed(regionNames()...).with(0, 3, "Vis_1").join(","), `no region "Vis_1"`},
		"or vectors":       {vectors.join(","), "regions or feature vectors"},
		"a name twice":     {headed.with(0, 3, "#2001").join(","), "named twice"},
		"headers disagree": {headed.headed(cells{regionNames()}.mirrored()[0]...).join(","), "different orders"},
		"a word":           {c.with(4, 2, "oops").join(","), `line 5, column 3: "oops" is not a number`},
		"an error cell":    {c.with(0, 0, "#DIV/0!").join(","), `line 1, column 1: "#DIV/0!"`},
		"infinity":         {c.with(4, 2, "Inf").join(","), "region 3 is infinite at time point 5"},
		"a long row":       {c.with(4, 2, "1.5,2.5").join(","), "line 5 has 13 values, where 12"},
		"two runs":         {headed.join("\t") + headed.join("\t"), "line 32 is a second header"},
		"text amid":        {c.join(",") + "second run\n" + c.join(","), "line 31 is text amid"},
		"only a header":    {headed[:1].join("\t"), "no numbers"},
		"empty":            {"", "empty"},
		"binary":           {"\x7fELF\x02\x01\x00\x00", "not text"},
		"gzip cut short":   {gzipped(c.join(","))[:400], "cut short"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, testAtlas(), test.file, test.cause) })
	}
}

func TestEveryCutWithinTheLastRowIsCaught(t *testing.T) {
	values, _ := noise(30, testRegions)
	for _, format := range []string{"%.4f", "%.18e"} {
		file := cellsOf(values, testRegions, format).headed(labels("#")...).join("\t")
		for end := strings.LastIndex(file[:len(file)-1], "\n") + 2; end < len(file)-1; end++ {
			wantRefusal(t, testAtlas(), file[:end], "line 31")
		}
	}
}
