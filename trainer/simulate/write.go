package simulate

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/parallel"
)

// Table is the name of the label table that [Study.Write] puts beside the scans.
const Table = "simulated_participants.csv"

// Write puts the scans, their [Table] and the atlas in dir, which it creates.
func (s *Study) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := atlasfile.Write(dir, s.atlas); err != nil {
		return err
	}
	errs := make([]error, s.config.Subjects)
	parallel.For(len(errs), func(_, i int) {
		errs[i] = s.WriteScan(filepath.Join(dir, s.Subject(i).File), i)
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return s.writeTable(filepath.Join(dir, Table))
}

// WriteScan writes the scan of subject i as a .1D file, which reads back exactly.
func (s *Study) WriteScan(path string, i int) error {
	scan := s.Scan(i)
	text := make([]byte, 0, 9*len(scan.Values))
	for _, region := range s.atlas.Regions {
		text = fmt.Appendf(text, "#%d\t", region.Label)
	}
	text[len(text)-1] = '\n'
	for row := range slices.Chunk(scan.Values, scan.Regions) {
		for _, value := range row {
			text = append(strconv.AppendFloat(text, value, 'f', -1, 64), '\t')
		}
		text[len(text)-1] = '\n'
	}
	return os.WriteFile(path, text, 0o644)
}

func (s *Study) writeTable(path string) error {
	rows := [][]string{{"participant_id", "diagnosis", "site", "age", "sex", "mean_fd"}}
	for i := range s.config.Subjects {
		subject := s.Subject(i)
		diagnosis := "control"
		if subject.Case {
			diagnosis = "autism"
		}
		rows = append(rows, []string{
			subject.ID, diagnosis, subject.Site, fmt.Sprint(subject.Age), subject.Sex, fmt.Sprint(subject.Motion),
		})
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}
