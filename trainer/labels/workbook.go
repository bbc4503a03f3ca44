package labels

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/delimited"
)

// Limits on a workbook, beside those on any table.
const (
	maxUnpackedBytes = 128 << 20
	maxParts         = 10_000
	maxSharedStrings = 1_000_000
	maxSharedBytes   = 16 << 20
)

var (
	errUnpacked = fmt.Errorf("it unpacks to more than the limit of %d MiB", maxUnpackedBytes>>20)
	errParts    = fmt.Errorf("it has more parts than the limit of %d", maxParts)
	errShared   = fmt.Errorf("it has more different texts than the limit of %d, or of %d MiB", maxSharedStrings, maxSharedBytes>>20)
	errCell     = errors.New("a cell is damaged")
)

// A workbookFile is an .xlsx file, read as a stream. Spreadsheet libraries build
// whole parts in memory, which lets a small file take gigabytes.
type workbookFile struct {
	parts    map[string]*zip.File // by their names in lower case
	unpacked uint64
	tags     int
	shared   []string // the texts that cells refer to by number
	budget   budget
}

// decodeWorkbook reads the visible sheets, with values as stored and not as shown.
func decodeWorkbook(data []byte) ([]sheet, error) {
	if bytes.Count(data, []byte("PK\x01\x02")) > maxParts { // archive/zip would hold every entry
		return nil, errParts
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	w := &workbookFile{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		if part.UncompressedSize64 > maxUnpackedBytes {
			return nil, errUnpacked
		}
		w.parts[partName(".", part.Name)] = part
	}
	top, err := w.links("")
	if err != nil {
		return nil, err
	}
	links, err := w.links(top["officeDocument"])
	if err != nil {
		return nil, err
	}
	if err := w.readShared(links["sharedStrings"]); err != nil {
		return nil, err
	}
	var sheets []sheet
	err = w.walk(top["officeDocument"], func(tag xml.StartElement) error {
		if state := attribute(tag, "state"); tag.Name.Local != "sheet" || state != "" && state != "visible" {
			return nil
		}
		if len(sheets) == maxParts {
			return errParts
		}
		sheets = append(sheets, sheet{name: attribute(tag, "name")})
		return w.readSheet(links["#"+attribute(tag, "id")], &sheets[len(sheets)-1])
	}, nil)
	if err == nil && len(sheets) == 0 {
		err = errors.New("it has no visible sheet")
	}
	return sheets, err
}

func partName(folder, target string) string {
	if target = strings.ReplaceAll(target, `\`, "/"); path.IsAbs(target) {
		folder = "."
	}
	return strings.ToLower(path.Join(folder, target))
}

// links returns the parts that a part refers to, by their kind and by "#" and their id.
func (w *workbookFile) links(part string) (map[string]string, error) {
	const longestLink = 1024
	folder, name := path.Split(part)
	links := map[string]string{}
	return links, w.walk(folder+"_rels/"+name+".rels", func(tag xml.StartElement) error {
		id, kind, target := attribute(tag, "Id"), path.Base(attribute(tag, "Type")), attribute(tag, "Target")
		if len(links) > maxParts {
			return errParts
		} else if len(id)+len(attribute(tag, "Type"))+len(folder)+len(target) < longestLink {
			target = partName(path.Clean(folder), target)
			links["#"+id], links[kind] = target, target
		}
		return nil
	}, nil)
}

func (w *workbookFile) readShared(part string) error {
	if w.parts[part] == nil { // the texts may be in the cells themselves
		return nil
	}
	size := 0
	return w.walk(part, nil, func(tag string, text []byte) error {
		if tag != "si" {
			return nil
		}
		if size += len(text); size > maxSharedBytes || len(w.shared) == maxSharedStrings {
			return errShared
		}
		w.shared = append(w.shared, cellText(text))
		return nil
	})
}

func (w *workbookFile) readSheet(part string, s *sheet) error {
	var row []string
	var column, size int
	var isShared bool
	return w.walk(part, func(tag xml.StartElement) error {
		switch tag.Name.Local {
		case "row":
			row, column, size = row[:0], -1, 0
		case "c":
			column, isShared = columnOf(attribute(tag, "r"), column+1), attribute(tag, "t") == "s"
			if column >= delimited.MaxColumns {
				return delimited.ErrColumns
			}
		}
		return nil
	}, func(tag string, text []byte) error {
		if tag == "row" {
			s.width = max(s.width, len(row))
			return s.add(row, &w.budget)
		} else if tag != "c" || len(text) == 0 {
			return nil
		}
		cell := cellText(text)
		if column < len(row) {
			return errCell
		} else if isShared {
			i, err := strconv.Atoi(strings.TrimSpace(cell))
			if err != nil || i < 0 || i >= len(w.shared) {
				return errCell
			}
			cell = w.shared[i]
		}
		row = append(append(row, make([]string, column-len(row))...), cell)
		if size += len(cell); size > delimited.MaxRowBytes {
			return delimited.ErrRowSize
		}
		return nil
	})
}

// columnOf reads a reference such as AB12. A cell without one follows the last.
func columnOf(reference string, next int) int {
	column := 0
	for _, c := range strings.ToUpper(reference) {
		if c >= 'A' && c <= 'Z' && column <= delimited.MaxColumns {
			column = 26*column + int(c-'A') + 1
		}
	}
	if column == 0 {
		return next
	}
	return column - 1
}

// escapedRune is how a workbook writes what XML cannot hold, such as _x000D_ for a carriage return.
var escapedRune = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func cellText(text []byte) string {
	if !bytes.Contains(text, []byte("_x")) {
		return string(text)
	}
	return escapedRune.ReplaceAllStringFunc(string(text), func(escaped string) string {
		code, _ := strconv.ParseUint(escaped[2:6], 16, 16) // the pattern has checked it
		return strings.Trim(string(rune(code)), cellEnd)
	})
}
