package scanfile

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/internal/mattest"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

var (
	plainMAT      = mattest.Writer{Order: binary.BigEndian}
	compressedMAT = mattest.Writer{Order: binary.LittleEndian, Compressed: true}
)

// zipped takes each member's name and then its contents.
func zipped(method uint16, members ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for member := range slices.Chunk(members, 2) {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: member[0], Method: method})
		_, _ = io.WriteString(w, member[1])
	}
	archive.Close()
	return file.String()
}

func TestAgreesWithSciPy(t *testing.T) {
	script, _ := filepath.Abs("testdata/scipy_files.py")
	command := exec.CommandContext(t.Context(), need.Python(t, "scipy"), script)
	command.Dir = t.TempDir()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	names, _ := filepath.Glob(filepath.Join(command.Dir, "*-*"))
	if len(names) != 44 {
		t.Fatalf("Python wrote %q", names)
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			want := make([]float64, 360)
			for i := range want {
				if want[i] = float64((i + 300) * (i + 300) % 127); strings.Contains(t.Name(), "sevenths") {
					want[i] /= 7
				}
			}
			wantValues(t, readOne(t, testAtlas(), contents(t, name), connectome.Series).Values, want, 0)
		})
	}
	wantRefusal(t, testAtlas(), contents(t, filepath.Join(command.Dir, "level4")), "v4 file cannot be read: save it again")
}

func TestArchivedVectors(t *testing.T) {
	want, _ := noise(2, connectome.Edges(92))
	for _, file := range []string{
		zipped(zip.Deflate, "y.npy", npyFile("<f8", "False", "2,", want[:2]), "X.npy", npyFile("<f8", "False", "2, 4186", want)),
		string(plainMAT.File(plainMAT.Array("X", 4186, 2, want), plainMAT.Array("", 1, 4186, make([]uint8, 4186)))),
	} {
		wantTable(t, connectome.NumberedAtlas("test", 92, nil), file, []string{"row 1", "row 2"}, []string{"", ""}, want)
	}
}

func TestArchiveRefusals(t *testing.T) {
	values, _ := noise(30, testRegions)
	series, w := npyFile("<f8", "False", "30, 12", values), compressedMAT
	whole := zipped(zip.Store, "a.npy", series)
	for cause, file := range map[string]string{
		`2 arrays could be the scan, "a" (30 by 12), "b" (30 by 12)`:  zipped(zip.Store, "a.npy", series, "b.npy", series),
		`2 arrays could be the scan, "ts" (30 by 12), "r" (12 by 12)`: string(w.File(w.Array("ts", 30, 12, values), w.Array("r", 12, 12, values[:144]))),
		`12 regions of atlas test: the file holds "ts" (20 by 18)`:    string(w.File(w.Array("ts", 20, 18, values))),
		"save the sheet as CSV": zipped(zip.Deflate, "xl/workbook.xml", ""),
		"cut short or damaged":  whole[:len(whole)-30],
		"checksum":              whole[:500] + "?" + whole[501:],
		"holds no numbers":      string(w.File()),
	} {
		wantRefusal(t, testAtlas(), file, cause)
	}
}

func TestBombsTakeLittleMemory(t *testing.T) {
	const filler, allowed = 32 << 20, 8 << 20
	zeros, w := string(make([]byte, filler)), compressedMAT
	for name, test := range map[string]struct{ file, cause string }{
		"gzipped text":     {gzipped(strings.Repeat("\n", filler)), "limit"},
		"gzipped npy":      {gzipped(npyFile("<f8", "False", "99999999, 12", nil) + zeros), "more values than the limit"},
		"npz, huge shape":  {zipped(zip.Deflate, "a.npy", npyFile("<f8", "False", "99999999, 12", nil)+zeros), "more values than the limit"},
		"npz, small shape": {zipped(zip.Deflate, "a.npy", npyFile("<f8", "False", "30, 12", nil)+zeros), "more data follows"},
		"npz, many arrays": {zipped(zip.Store, slices.Repeat([]string{"a.npy", ""}, maxArrays+1)...), "more arrays than the limit"},
		"mat, huge shape":  {string(w.File(w.Array("a", filler/12, 12, make([]uint8, filler/12*12)))), "more values than the limit"},
		"mat, small shape": {string(w.File(w.Array("a", 30, 12, make([]uint8, filler)))), "damaged"},
		"mat, many arrays": {string(plainMAT.File(bytes.Repeat(plainMAT.Array("a", 1, 1, []uint8{1}), maxArrays+1))), "more arrays than the limit"},
		"nii.gz":           {gzipped(resized(testImage(t, make([]float64, 2*testRegions), testRegions), 400, 400, 400, 19000) + zeros), "limit is 16 GiB"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			wantRefusal(t, withVolume(testAtlas()), test.file, test.cause)
			runtime.ReadMemStats(&after)
			if taken := after.TotalAlloc - before.TotalAlloc; taken > allowed {
				t.Errorf("took %d MiB", taken>>20)
			}
		})
	}
}

func TestNPZThatClaimsTooMuchIsNotOpened(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "a.npy", Method: zip.Deflate, UncompressedSize64: MaxUnpackedBytes + 1})
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, testAtlas(), file.String(), "unpacks to more than the limit")
}

func FuzzNPZ(f *testing.F) {
	matrix := npyFile("<f8", "False", "3, 3", []float64{1, .5, .2, .5, 1, .1, .2, .1, 1})
	fuzzReader(f, zipped(zip.Store, "r.npy", matrix), zipped(zip.Deflate, "tr.npy", npyFile("<f8", "False", "", []float64{2}), "r.npy", matrix))
}

func FuzzMAT(f *testing.F) {
	values, _ := noise(9, 3)
	fuzzReader(f, string(plainMAT.File(plainMAT.Array("tr", 1, 1, []uint8{2}), plainMAT.Array("x", 9, 3, values))),
		string(compressedMAT.File(compressedMAT.Array("v", 1, 3, values[:3]))))
}

func TestOtherArchivesAreRefusedUnread(t *testing.T) {
	var tarred strings.Builder
	archive := tar.NewWriter(&tarred)
	if err := errors.Join(archive.AddFS(fstest.MapFS{"a.1D": {Data: []byte("1 2\n")}}), archive.Close()); err != nil {
		t.Fatal(err)
	}
	manyScans := zipped(zip.Store, slices.Repeat([]string{"a.1D", ""}, maxArrays+1)...)
	for _, file := range []string{manyScans, tarred.String(), gzipped(tarred.String()), "7z\xbc\xaf\x27\x1c", "Rar!\x1a\x07\x00"} {
		var got error
		for _, got = range new(Reader).Read(strings.NewReader(file)) {
			break
		}
		if !errors.Is(got, errOtherArchive) {
			t.Errorf("%.8q: got %v", file, got)
		}
	}
}
