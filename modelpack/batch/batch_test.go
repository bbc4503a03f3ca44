package batch_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// fixture returns a pack, and the files of some scans that suit it.
func fixture(t *testing.T, scans int) (*modelpack.Pack, [][]byte) {
	t.Helper()
	signed, owner, study := trainertest.Pack(t)
	pack, err := modelpack.Decode(signed, owner.Public().(ed25519.PublicKey))
	if err != nil {
		t.Fatal(err)
	}
	files, path := make([][]byte, scans), filepath.Join(t.TempDir(), "scan.1D")
	for i := range files {
		if err := study.WriteScan(path, i); err != nil {
			t.Fatal(err)
		}
		if files[i], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return pack, files
}

// input reads content, and then whatever follows.
func input(name string, content []byte, then ...io.Reader) source.Run {
	return source.Run{Name: name, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(append([]io.Reader{bytes.NewReader(content)}, then...)...)), nil
	}}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func score(t *testing.T, packs []*modelpack.Pack, inputs ...source.Run) []batch.Row {
	t.Helper()
	rows := slices.Collect(batch.Score(t.Context(), packs, inputs, false))
	if len(rows) != len(inputs) {
		t.Fatalf("%d rows for %d inputs", len(rows), len(inputs))
	}
	return rows
}

func TestRowsKeepTheirOrderAndDoNotDependOnEachOther(t *testing.T) {
	pack, files := fixture(t, 40)
	packs := []*modelpack.Pack{pack}
	var inputs []source.Run
	for i, file := range files {
		inputs = append(inputs, input(fmt.Sprint(i, ".1D"), file))
	}
	for i, row := range score(t, packs, inputs...) {
		alone := score(t, packs, inputs[i])[0]
		if row.Refused || row.Run != i || row.File != inputs[i].Name || row.Result.Outputs != alone.Result.Outputs {
			t.Errorf("row %d is %+v, but alone %+v", i, row, alone)
		}
		if want := fmt.Sprintf("%x", sha256.Sum256(files[i])); row.SHA256 != want {
			t.Errorf("row %d has the hash %s, want %s", i, row.SHA256, want)
		}
	}
}

func TestBadFilesCostOnlyTheirOwnRows(t *testing.T) {
	pack, files := fixture(t, 1)
	good := input("good.1D", files[0])
	for cause, bad := range map[string]source.Run{
		"":                   input("empty.1D", nil),
		"cannot be opened":   {Name: "gone.1D", Open: func() (io.ReadCloser, error) { return nil, fs.ErrNotExist }},
		"read to its end":    input("pulled.1D", files[0], iotest.ErrReader(syscall.EIO)),
		"a fault in boldbox": input("panic.1D", files[0][:500], readerFunc(func([]byte) (int, error) { panic("broken") })),
	} {
		rows := score(t, []*modelpack.Pack{pack}, good, bad, good, good, good)
		if row := rows[1]; !row.Refused || row.Note == "" || !strings.Contains(row.Note, cause) {
			t.Errorf("%s gave %+v, want a refusal with %q", bad.Name, row, cause)
		}
		for _, row := range rows[2:] {
			if row.Refused || row.Result.Outputs != rows[0].Result.Outputs {
				t.Errorf("after %s a good file gave %+v", bad.Name, row)
			}
		}
	}
}

func TestScanGoesToThePackThatAcceptsIt(t *testing.T) {
	pack, files := fixture(t, 1)
	wider := func(extra int) *modelpack.Pack {
		p := *pack
		p.Name = fmt.Sprint("wider by ", extra)
		p.Atlas = connectome.NumberedAtlas("wide", len(pack.Atlas.Regions)+extra, nil)
		return &p
	}
	scan := input("scan.1D", files[0])
	if row := score(t, []*modelpack.Pack{wider(5), pack, wider(7)}, scan)[0]; row.Refused || row.Pack != pack {
		t.Errorf("with a suitable pack: %+v", row)
	}
	row := score(t, []*modelpack.Pack{wider(5), wider(7)}, scan)[0]
	if !row.Refused || row.Pack != nil || !strings.Contains(row.Note, "wider by 5: ") || !strings.Contains(row.Note, "wider by 7: ") {
		t.Errorf("without one: %+v", row)
	}
}

func TestCancellingDoesNotWaitForABlockedRead(t *testing.T) {
	pack, files := fixture(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	blocked := input("blocked.1D", files[0], readerFunc(func([]byte) (int, error) {
		cancel()
		<-t.Context().Done()
		return 0, io.EOF
	}))
	for row := range batch.Score(ctx, []*modelpack.Pack{pack}, []source.Run{blocked}, false) {
		t.Errorf("got %+v", row)
	}
}

// locked refuses to list the folders whose names begin so.
type locked struct{ fstest.MapFS }

func (l locked) ReadDir(name string) ([]fs.DirEntry, error) {
	if strings.HasPrefix(name, "locked") {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.MapFS.ReadDir(name)
}

func TestEachUnsearchableFolderIsRefused(t *testing.T) {
	pack, files := fixture(t, 1)
	scan := &fstest.MapFile{Data: files[0]}
	inputs, _ := source.Find(locked{fstest.MapFS{"locked1/a.1D": scan, "locked2/b.1D": scan, "open/c.1D": scan}})
	var got []string
	for _, row := range score(t, []*modelpack.Pack{pack}, inputs...) {
		got = append(got, fmt.Sprint(row.File, " ", row.Refused))
	}
	if want := []string{"open/c.1D false", "locked1 true", "locked2 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachTargetGivesOneResult(t *testing.T) {
	autism, files := fixture(t, 1)
	older, adhd, elsewhere := *autism, *autism, *autism
	adhd.Target = "ADHD"
	elsewhere.Target, elsewhere.Atlas = "epilepsy", connectome.NumberedAtlas("other", 7, nil)
	runs := []source.Run{input("a.1D", files[0]), input("b.1D", []byte("no scan"))}
	rows := slices.Collect(batch.Score(t.Context(), []*modelpack.Pack{&elsewhere, autism, &older, &adhd}, runs, false))
	if len(rows) != 3 || rows[0].Pack != autism || rows[0].Further || rows[1].Pack != &adhd || !rows[1].Further || rows[1].Refused || !rows[2].Refused {
		t.Errorf("got %+v, want a result for autism, one for ADHD, and one refusal", rows)
	}
}

func TestRowsNeedNotWaitForChecksums(t *testing.T) {
	pack, files := fixture(t, 3)
	folder := fstest.MapFS{"cut.1D": {Data: files[0][:500]}}
	for i, file := range files {
		folder[fmt.Sprint(i, ".1D")] = &fstest.MapFile{Data: file}
	}
	runs, err := source.Find(folder)
	if err != nil {
		t.Fatal(err)
	}
	visits, _ := source.Selection{}.Visits(runs)
	rows := slices.Collect(batch.ScoreVisits(t.Context(), []*modelpack.Pack{pack}, visits, batch.Options{ChecksumsLater: true}))
	if len(rows) != len(folder) || slices.ContainsFunc(rows, func(row batch.Row) bool { return row.SHA256 != "" }) {
		t.Fatalf("got %+v", rows)
	}
	batch.AddChecksums(rows, nil)
	for _, row := range rows {
		if want := fmt.Sprintf("%x", sha256.Sum256(folder[row.File].Data)); row.SHA256 != want {
			t.Errorf("%s has the hash %q, want %s", row.File, row.SHA256, want)
		}
	}
}
