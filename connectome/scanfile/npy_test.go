package scanfile

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/npy"
)

func npyFile(descr, fortran, shape string, values []float64) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	file := append(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(header))), header...)
	file, _ = binary.Append(file, binary.LittleEndian, values)
	return string(file)
}

func TestNPY(t *testing.T) {
	want, _ := noise(30, testRegions)
	for _, file := range []string{
		npyFile("<f8", "False", "30, 12", want),
		npyFile("<f8", "True", "12, 30", want),
		gzipped(npyFile("<f8", "False", "1, 30, 12", want)),
		strings.Replace(npyFile("=f8", "True", "12L, 30L", want), "'fortran_order': ", `"fortran_order" :`, 1),
	} {
		wantValues(t, readOne(t, testAtlas(), file, connectome.Series).Values, want, 0)
	}
	want, _ = noise(2, connectome.Edges(92))
	wantTable(t, nil, npyFile("<f8", "False", "2, 4186", want), []string{"row 1", "row 2"}, []string{"", ""}, want)
}

func TestNPYRefusals(t *testing.T) {
	values, _ := noise(30, testRegions)
	for cause, file := range map[string]string{
		"cut short":          npyFile("<f8", "False", "31, 12", values),
		"more data":          npyFile("<f8", "False", "29, 12", values),
		"not of real":        npyFile("|O", "False", "30, 12", values),
		"one or two axes":    npyFile("<f8", "False", "2, 15, 12", values),
		"more values than":   npyFile("<f8", "False", "2000000000, 2000000000", values),
		"holds no numbers":   npyFile("<f8", "False", "0, 12", nil),
		"header is damaged":  npy.Magic + "\x02\x00\xff\xff\xff\xff",
		"is damaged":         npyFile("<f8", "1", "30, 12", values),
		"18 columns and 20 ": npyFile("<f8", "False", "20, 18", values),
	} {
		wantRefusal(t, testAtlas(), file, cause)
	}
}

func TestAgreesWithNumPy(t *testing.T) {
	python, dir := need.Python(t, "numpy"), t.TempDir()
	for _, format := range []string{"npy", "csv"} {
		if err := os.WriteFile(filepath.Join(dir, "ours."+format), []byte(written(t, format, []float32{0.1, -2.5e-7, 3})), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const script = `
import numpy as np
want = np.float32([0.1, -2.5e-7, 3])
assert np.array_equal(np.load("ours.npy"), want) and np.array_equal(np.loadtxt("ours.csv", np.float32), want)
x = (np.arange(300, 660) ** 2 % 1009).reshape(30, 12)
for i, kind in enumerate("<f2 <f4 >f4 <f8 >f8 <i2 >i4 <i8 <u2 <u4".split()):
    np.save(f"theirs{i}", x.astype(kind))
    with open(f"theirs{i}t.npy", "wb") as file:
        np.lib.format.write_array(file, x.astype(kind).T, version=(1 + i % 3, 0))
np.savetxt("theirs.txt.gz", x.T)
`
	command := exec.CommandContext(t.Context(), python, "-c", script)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	want := make([]float64, 360)
	for i := range want {
		want[i] = float64((i + 300) * (i + 300) % 1009)
	}
	names, _ := filepath.Glob(filepath.Join(dir, "theirs*"))
	if len(names) != 21 {
		t.Fatalf("NumPy wrote %q", names)
	}
	for _, name := range names {
		if scan := readOne(t, testAtlas(), contents(t, name), connectome.Series); !slices.Equal(scan.Values, want) {
			t.Errorf("%s gave %v", filepath.Base(name), scan.Values)
		}
	}
}
