package scanfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/internal/matfile"
	"github.com/boldbox/boldbox/internal/npy"
	"github.com/boldbox/boldbox/internal/shortlist"
)

// A choice picks the scan from among the named arrays of an .npz or MATLAB file.
type choice struct {
	atlas           *connectome.Atlas
	fitting, others []string
}

// offer says whether an array is the first that could be the scan. One that is
// not of real numbers has no shape.
func (c *choice) offer(name string, shape []int) bool {
	if shape == nil {
		c.others = append(c.others, fmt.Sprintf("%.40q (not a full array of real numbers)", name))
		return false
	}
	described := fmt.Sprintf("%.40q (%.40s)", name, formatShape(shape))
	if rows, cols, err := twoAxes(shape); err != nil || !c.fits(rows, cols) && !c.fits(cols, rows) {
		c.others = append(c.others, described)
		return false
	}
	c.fitting = append(c.fitting, described)
	return len(c.fitting) == 1
}

func (c *choice) fits(rows, cols int) bool {
	const fewest = 8 // more than the labels or coordinates that are saved beside a scan
	_, misfit := vectorRegions(cols, c.atlas)
	if c.atlas == nil {
		return misfit == nil && cols > connectome.MaxRegions || min(rows, cols) >= fewest
	}
	return misfit == nil && (rows == 1 || cols > connectome.MaxRegions || rows >= fewest) ||
		cols == len(c.atlas.Regions) && (rows >= fewest || rows == cols)
}

// settle fails unless just one array fitted.
func (c *choice) settle() error {
	switch {
	case len(c.fitting) == 1:
		return nil
	case len(c.fitting) > 1:
		return fmt.Errorf("%d arrays could be the scan, %s: save the one that is meant in a file of its own", len(c.fitting), firstFew(c.fitting))
	case len(c.others) == 0:
		return errNoNumbers
	case c.atlas == nil:
		return fmt.Errorf("no array has the shape of a scan: the file holds %s", firstFew(c.others))
	}
	return fmt.Errorf("no array fits the %d regions of atlas %s: the file holds %s", len(c.atlas.Regions), c.atlas.Name, firstFew(c.others))
}

func firstFew(names []string) string { return shortlist.Join(names, ", ") }

var errOtherArchive = errors.New("an archive or a workbook, which is not opened: unpack it, or save the sheet as CSV")

// isOtherArchive knows 7z, RAR and tar, and a zip file whose first member is no array.
func isOtherArchive(start []byte) bool {
	const zipNameLength, zipName, tarMagic = 26, 30, 257
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) && len(start) >= zipName {
		end := zipName + int(binary.LittleEndian.Uint16(start[zipNameLength:]))
		return end <= len(start) && !bytes.HasSuffix(start[:end], []byte(".npy"))
	}
	return bytes.HasPrefix(start, []byte("7z\xbc\xaf")) || bytes.HasPrefix(start, []byte("Rar!\x1a")) ||
		bytes.HasPrefix(start[min(tarMagic, len(start)):], []byte("ustar"))
}

// readNPZ holds the archive in memory, since a zip file's index is at its end.
func (r *Reader) readNPZ(src *bufio.Reader, yield sink) error {
	data, err := io.ReadAll(&limited{src, maxArchiveBytes, errArchiveSize})
	if err != nil {
		return err
	}
	if bytes.Count(data, []byte("PK\x01\x02")) > maxArrays { // before zip takes memory for each entry
		return errArrays
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("the .npz file is cut short or damaged (%w)", err)
	}
	c := choice{atlas: r.Atlas}
	var chosen *zip.File
	for _, file := range archive.File {
		name, isArray := strings.CutSuffix(file.Name, ".npy")
		if !isArray {
			return errOtherArchive
		}
		var a npy.Header
		err := r.readMember(file, func(src *bufio.Reader) (err error) { a, err = npy.ReadHeader(src); return err })
		if err != nil && !errors.Is(err, npy.ErrNotReal) {
			return fmt.Errorf("array %.40q: %w", name, err)
		}
		if c.offer(name, a.Shape) {
			chosen = file
		}
	}
	if err := c.settle(); err != nil {
		return err
	}
	return r.readMember(chosen, func(src *bufio.Reader) error { return r.readNPY(src, yield) })
}

func (r *Reader) readMember(file *zip.File, read func(*bufio.Reader) error) error {
	if file.UncompressedSize64 > MaxUnpackedBytes { // zip holds a member to the size that it claims
		return errUnpackedSize
	}
	member, err := file.Open()
	if err != nil {
		return err
	}
	defer member.Close()
	r.member = rebuffer(r.member, member)
	return read(r.member)
}

func (r *Reader) readMAT(src *bufio.Reader, yield sink) error {
	file, err := matfile.NewReader(src)
	if err != nil {
		return err
	}
	c := choice{atlas: r.Atlas}
	var conn connFile
	for range maxArrays + 1 {
		v, err := file.Next()
		if errors.Is(err, io.EOF) {
			if conn.hasResults() || conn.names != nil && conn.data != nil && len(c.fitting) == 0 {
				return r.readCONN(&conn, yield)
			}
			if err := c.settle(); err != nil {
				return err
			}
			r.transpose() // MATLAB stores a column after a column
			return r.interpret(yield)
		} else if err != nil {
			return err
		}
		// The bytes of objects and function handles are stored as an array without a name.
		if v.Name == "" || !c.offer(v.Name, v.Shape) {
			conn.take(file, v)
		} else if err := r.grid.readTransposed(file, v.Shape); err != nil {
			return err
		} else if v.Name == "Z" {
			conn.z = grid{rows: r.grid.rows, cols: r.grid.cols, values: slices.Clone(r.grid.values)}
		}
	}
	return errArrays
}

func (g *grid) readTransposed(file *matfile.Reader, shape []int) (err error) {
	*g = grid{values: g.values[:0]}
	if g.cols, g.rows, err = twoAxes(shape); err != nil {
		return err
	}
	if g.rows*g.cols > MaxValues {
		return fmt.Errorf("%w; save a table of vectors as CSV", errValues)
	}
	g.values, err = file.Values(g.values)
	return err
}
