package scanfile

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/connectome"
)

const testFingerprint = "0123456789abcdef"

// A vector of the larger size is too long to be a time point, so its table needs no header.
var vectorSizes = []int{testRegions, 92}

func TestOneVector(t *testing.T) {
	for _, regions := range vectorSizes {
		n := connectome.Edges(regions)
		want, row := noise(1, n)
		column := row.turned()
		for layout, table := range map[string]cells{
			"row":            row,
			"headed row":     row.headed(counting("f", 0, n)...),
			"reversed row":   row.headed(counting("f", 0, n)...).mirrored(),
			"column":         column,
			"headed column":  column.headed("value"),
			"pandas column":  column.headed("0"),
			"indexed column": column.beside(counting("", 0, n)...).headed("", "0"),
		} {
			for saving, save := range savings {
				if regions != testRegions && saving != "commas" && saving != "decimal commas" {
					continue
				}
				t.Run(layout+"/"+saving, func(t *testing.T) {
					for _, atlas := range []*connectome.Atlas{nil, connectome.NumberedAtlas("test", regions, nil)} {
						scan := readOne(t, atlas, save(table), connectome.Vector)
						if scan.Regions != regions || scan.Name != "" {
							t.Errorf("got %d regions and the name %q", scan.Regions, scan.Name)
						}
						wantValues(t, scan.Values, want, 0)
					}
				})
			}
		}
	}
}

var testIDs, testLabels = []string{"0050009", "0050003", "0051000"}, []string{"1", "0", "1"}

func subjectTable(features cells) cells {
	header := slices.Concat([]string{"id"}, counting("", 0, len(features[0])), []string{"y"})
	return features.mirrored().beside(testLabels...).mirrored().beside(testIDs...).headed(header...)
}

func wantTable(t *testing.T, atlas *connectome.Atlas, file string, names, labels []string, values []float64) {
	t.Helper()
	scans, errs := readAll(atlas, file)
	if len(scans) != len(names) || errs != nil {
		t.Fatalf("got %d scans and errors %v", len(scans), errs)
	}
	for i, scan := range scans {
		if scan.Kind != connectome.Vector || scan.Name != names[i] || scan.Label != labels[i] {
			t.Errorf("row %d is a %v named %q with label %q", i, scan.Kind, scan.Name, scan.Label)
		}
		n := len(values) / len(names)
		wantValues(t, scan.Values, values[i*n:][:n], 0)
	}
}

func TestVectorTableInEverySaving(t *testing.T) {
	want, features := noise(3, connectome.Edges(testRegions))
	for saving, save := range savings {
		t.Run(saving, func(t *testing.T) {
			wantTable(t, testAtlas(), save(subjectTable(features)), testIDs, testLabels, want)
			wantTable(t, nil, save(subjectTable(features).mirrored()), testIDs, testLabels, want)
		})
	}
}

func TestVectorTableLayouts(t *testing.T) {
	numbered, unlabelled, words := []string{"row 1", "row 2", "row 3"}, make([]string, 3), []string{"sub 1", "sub 2", "sub 3"}
	for _, regions := range vectorSizes {
		atlas := connectome.NumberedAtlas("test", regions, nil)
		want, features := noise(3, connectome.Edges(regions))
		total := "Total" + strings.Repeat(",1.5", len(features[0])+1) + "\n"
		wantTable(t, atlas, features.join(","), numbered, unlabelled, want)
		wantTable(t, atlas, features.beside(words...).join(","), words, unlabelled, want)
		wantTable(t, atlas, subjectTable(features).turned()[1:].turned().join(","), numbered, testLabels, want)
		wantTable(t, atlas, subjectTable(features).beside("", "0", "1", "2").join(","), testIDs, testLabels, want)
		wantTable(t, atlas, subjectTable(features).join(",")+total, testIDs, testLabels, want)
		if regions != testRegions {
			wantTable(t, nil, features.beside(testIDs...).join(","), testIDs, unlabelled, want)
		}
	}
}

func TestDamagedRowDoesNotStopTheTable(t *testing.T) {
	_, features := noise(3, connectome.Edges(testRegions))
	var got []string
	r := Reader{Atlas: testAtlas()}
	for scan, err := range r.Read(strings.NewReader(subjectTable(features.with(1, 5, "?")).join(","))) {
		if got = append(got, scan.Name); err != nil {
			got = append(got, err.Error())
		}
	}
	if want := []string{"0050009", "0050003", `line 3, column 7: "?" is not a number`, "0051000"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIDOverTwoLinesIsRefused(t *testing.T) {
	_, features := noise(3, connectome.Edges(testRegions))
	scans, errs := readAll(testAtlas(), subjectTable(features).with(1, 0, "\"first half\nsecond half\"").join(","))
	if len(scans) != 2 || len(errs) == 0 || !strings.Contains(errs[len(errs)-1].Error(), "line break") {
		t.Errorf("got %d scans and errors %v", len(scans), errs)
	}
}

func TestTableIsStreamed(t *testing.T) {
	_, features := noise(1, connectome.Edges(92))
	src := strings.NewReader(strings.Repeat(features.join(","), 100))
	for _, err := range new(Reader).Read(src) {
		if read := src.Size() - int64(src.Len()); err != nil || read > src.Size()/5 {
			t.Errorf("the first row came after %d of %d bytes, with error %v", read, src.Size(), err)
		}
		break
	}
}

func TestVectorRefusals(t *testing.T) {
	for length, cause := range map[int]string{65: "65 values, but the 12 regions of atlas test give 66", 67: `"id" or "y"`, 78: "leave out the diagonal"} {
		_, row := noise(1, length)
		wantRefusal(t, testAtlas(), row.join(","), cause)
		wantRefusal(t, testAtlas(), row.turned().join(","), cause)
	}
}

func written(t interface{ Fatal(...any) }, format string, vector []float32) string {
	var file bytes.Buffer
	if err := WriteVector(&file, format, vector, testFingerprint); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestWrittenVectorReadsBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := connectome.Edges(rapid.IntRange(2, 14).Draw(t, "regions"))
		vector := rapid.SliceOfN(rapid.Float32(), n, n).Draw(t, "vector")
		scans, errs := readAll(nil, written(t, rapid.SampledFrom([]string{"npy", "csv"}).Draw(t, "format"), vector))
		if errs != nil || scans[0].Fingerprint != testFingerprint {
			t.Fatalf("got %+v and errors %v", scans, errs)
		}
		if !slices.EqualFunc(scans[0].Values, vector, func(got float64, want float32) bool { return got == float64(want) }) {
			t.Fatalf("read %v", scans[0].Values)
		}
	})
}

func TestEveryCutOfWrittenVectorIsCaught(t *testing.T) {
	vector := make([]float32, connectome.Edges(testRegions))
	for i := range vector {
		vector[i] = float32(math.Sin(float64(i + 1)))
	}
	for format, spare := range map[string]int{"npy": 0, "csv": len("\n")} {
		file := written(t, format, vector)
		for end := range len(file) - spare {
			scans, _ := readAll(testAtlas(), file[:end])
			if len(scans) > 0 && connectome.CheckScan(&scans[0]) == nil {
				t.Errorf("%s cut to %d of %d bytes was accepted", format, end, len(file))
			}
		}
	}
}

func TestWriteVectorRefusals(t *testing.T) {
	if WriteVector(io.Discard, "mat", nil, testFingerprint) == nil || WriteVector(io.Discard, "npy", nil, "two\nlines") == nil {
		t.Error("an unknown format or a fingerprint of two lines was accepted")
	}
}
