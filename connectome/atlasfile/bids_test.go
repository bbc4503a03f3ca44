package atlasfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFindInAPipelinesFolder(t *testing.T) {
	image, err := encodeImage(example())
	if err != nil {
		t.Fatal(err)
	}
	for files, found := range map[string]bool{
		"atlases/atlas-Big/atlas-Big_space-MNI152NLin6Asym_dseg.nii.gz":                       true,
		"sourcedata/atlases/tpl-MNI152NLin6Asym/tpl-MNI152NLin6Asym_atlas-Big_dseg.nii":       true,
		"tpl-MNI/tpl-MNI_res-01_atlas-Big_dseg.nii tpl-MNI/tpl-MNI_res-02_atlas-Big_dseg.nii": true,
		"atlas-Big_dseg.nii.gz": true, "atlases/Big.nii.gz": true,
		"atlas-Big_desc-7Networks_dseg.nii atlas-Big_desc-17Networks_dseg.nii":                                  false,
		"atlas-Bigger_dseg.nii atlas-Big_space-T1w_dseg.nii sub-1_atlas-Big_dseg.nii atlas-Big_dseg.dlabel.nii": false,
	} {
		dir, tree := t.TempDir(), fstest.MapFS{}
		for file := range strings.FieldsSeq(files) {
			tree[file] = &fstest.MapFile{Data: image}
		}
		if err := os.CopyFS(dir, tree); err != nil {
			t.Fatal(err)
		}
		atlas, err := Find("big", filepath.Join(dir, "sub-1", "func"))
		if found && (err != nil || atlas.Name != "Big") || !found && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s gives %+v, %v", files, atlas, err)
		}
	}
}

func TestNamesInTextAndOfOtherEditions(t *testing.T) {
	const text = "atlas-A_res-02_dseg.nii.txt"
	for _, c := range []struct{ file, table, want string }{
		{text, "1 Area_1 2001\r\n2 Frontal Pole 2002\r\n", "Area_1|Frontal Pole"},
		{text, "# colours\n0 Unknown 0 0 0 0\n1  a  9 9 9 0\n2\tb 2\t9\t9\t9\t0\n", "a|b 2"},
		{text, "FP r (Frontal Pole, Right)\nFP l\n", "FP r (Frontal Pole, Right)|FP l"},
		{text, "Made in the laboratory.\n", "Region 1|Region 2"},
		{"dseg.tsv", "0\tnull\n1\ta\n2\tadded\n3\tb\n", "Region 1|Region 2"},
	} {
		atlas, err := load(t, []float32{2, 0, 1}, c.file, c.table)
		if err != nil {
			t.Errorf("%q: %v", c.table, err)
		} else if got := atlas.Regions[0].Name + "|" + atlas.Regions[1].Name; got != c.want {
			t.Errorf("%q gives %s, want %s", c.table, got, c.want)
		}
	}
}

func FuzzTextRows(f *testing.F) {
	f.Add("1 a 2001\n2\tb\n")
	f.Add("a\nb\n")
	f.Add("1 caf\xe9" + strings.Repeat(",", 300))
	f.Fuzz(func(t *testing.T, text string) {
		rows, _ := textRows(strings.NewReader(text), 2)
		for _, row := range rows {
			if len(row) != 2 {
				t.Errorf("a row is %q", row)
			}
		}
	})
}
