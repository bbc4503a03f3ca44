package labels

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Limits on a workbook's XML. Excel nests under ten tags, and allows a cell 32,767 characters.
const (
	maxDepth     = 32
	maxTextBytes = 256 << 10
	maxTags      = 8_000_000
)

var (
	errDepth = fmt.Errorf("its tags nest deeper than the limit of %d", maxDepth)
	errText  = fmt.Errorf("a cell or a tag is longer than the limit of %d KiB", maxTextBytes>>10)
	errTags  = fmt.Errorf("it has more tags than the limit of %d", maxTags)
)

// walk streams a part. It calls start and end, if set, for each element. For a
// cell or a shared string, end is given its text, without formulas or phonetic guides.
func (w *workbookFile) walk(name string, start func(xml.StartElement) error, end func(tag string, text []byte) error) error {
	part := w.parts[name]
	if part == nil {
		return errors.New("a part of it is missing")
	}
	// archive/zip fails if a part is larger than it claims to be.
	if w.unpacked += part.UncompressedSize64; w.unpacked > maxUnpackedBytes {
		return errUnpacked
	}
	file, err := part.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	src := &tokenLimit{Reader: bufio.NewReader(file)}
	decoder := xml.NewDecoder(src)
	var open []string
	var text []byte
	for err == nil {
		var token xml.Token
		src.read = 0
		token, err = decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if open = append(open, token.Name.Local); token.Name.Local == "c" || token.Name.Local == "si" {
				text = text[:0]
			}
			if w.tags++; w.tags > maxTags {
				err = errTags
			} else if len(open) > maxDepth {
				err = errDepth
			} else if start != nil {
				err = start(token)
			}
		case xml.CharData:
			if n := len(open); n > 0 && (open[n-1] == "v" || open[n-1] == "t") && !slices.Contains(open, "rPh") {
				if text = append(text, token...); len(text) > maxTextBytes {
					err = errText
				}
			}
		case xml.EndElement:
			if open = open[:len(open)-1]; end != nil {
				err = end(token.Name.Local, text)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func attribute(tag xml.StartElement, name string) string {
	for _, a := range tag.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// A tokenLimit fails within a long token, which encoding/xml would hold whole.
type tokenLimit struct {
	*bufio.Reader
	read int
}

func (t *tokenLimit) ReadByte() (byte, error) {
	if t.read++; t.read > maxTextBytes {
		return 0, errText
	}
	return t.Reader.ReadByte()
}
