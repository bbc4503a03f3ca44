// Package scanfile reads scans from files. Call Find, then Reader.Read.
package scanfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio"

	"github.com/boldbox/boldbox/connectome"
)

// A Reader reads one file at a time.
type Reader struct{ Atlas *connectome.Atlas }

// Read yields the scans in a file.
func (r *Reader) Read(name string, src io.Reader) iter.Seq2[*connectome.Scan, error] {
	return func(yield func(*connectome.Scan, error) bool) { yield(r.read(name, src)) }
}

func (r *Reader) read(name string, src io.Reader) (*connectome.Scan, error) {
	data, err := io.ReadAll(src)
	if err != nil {
		return nil, err
	}
	s := &connectome.Scan{}
	if _, rest, ok := bytes.Cut(data, []byte(fingerprintTag)); ok {
		rest, _, _ = bytes.Cut(rest, []byte("\n"))
		s.Fingerprint = string(rest)
	}
	if strings.HasSuffix(name, ".npy") {
		var vector []float32
		if err := npyio.Read(bytes.NewReader(data), &vector); err != nil {
			return nil, err
		}
		for _, v := range vector {
			s.Values = append(s.Values, float64(v))
		}
	} else if err := readText(s, data); err != nil {
		return nil, err
	}
	if s.TimePoints < 2 || s.Regions == 1 {
		s.Kind, s.TimePoints = connectome.Vector, 0
		s.Regions = int(1+math.Sqrt(float64(1+8*len(s.Values)))) / 2
	}
	if len(s.Values) == 0 {
		return nil, errors.New("holds no numbers")
	}
	if r.Atlas != nil && s.Regions != len(r.Atlas.Regions) {
		return nil, fmt.Errorf("has %d regions, not %d", s.Regions, len(r.Atlas.Regions))
	}
	return s, nil
}

func readText(s *connectome.Scan, data []byte) error {
	lines := bufio.NewScanner(bytes.NewReader(data))
	for lines.Scan() {
		cells := strings.Fields(lines.Text())
		if strings.HasPrefix(lines.Text(), "#") {
			s.RegionNames = cells
			continue
		}
		if s.TimePoints++; s.TimePoints > 1 && len(cells) != s.Regions {
			return errors.New("rows differ in length")
		}
		s.Regions = len(cells)
		for _, cell := range cells {
			v, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return err
			}
			s.Values = append(s.Values, v)
		}
	}
	return lines.Err()
}
