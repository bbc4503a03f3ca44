package printout

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"

	"github.com/boldbox/boldbox/internal/typeset"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

// Lengths are in millimetres. The page is as wide as A4 and as high as US
// Letter, so it prints on both without scaling.
const (
	pageWidth, pageHeight = 210.0, 279.0
	left, right           = 16.0, pageWidth - 16
	top, bottom           = 28.0, pageHeight - 21
	width                 = right - left
	point                 = 25.4 / 72
)

var (
	ink      = color.RGBA{0x1B, 0x25, 0x30, 0xFF}
	muted    = color.RGBA{0x4E, 0x5B, 0x69, 0xFF}
	band     = color.RGBA{0xC3, 0xCB, 0xD4, 0xFF}
	wash     = color.RGBA{0xF0, 0xF3, 0xF6, 0xFF}
	paper    = color.RGBA{0xFF, 0xFF, 0xFF, 0xFF}
	headline = style{Size: 20, Bold: true, Colour: ink}
	title    = style{Size: 13, Bold: true, Colour: ink}
	heading  = style{Size: 11, Bold: true, Colour: ink}
	body     = style{Size: 9, Colour: ink}
	caption  = style{Size: 8, Colour: muted}
)

// A document is one file of a report.
type document struct {
	*fonts
	pdf  *fpdf.Fpdf
	part int

	// What the page is drawing with.
	font   style
	colour color.RGBA
}

func newDocument(f *fonts, part int) *document {
	pdf := fpdf.NewCustom(&fpdf.InitType{UnitStr: "mm", Size: fpdf.SizeType{Wd: pageWidth, Ht: pageHeight}})
	pdf.SetAutoPageBreak(false, 0)
	// The library would build a new compressor for each page and palette, to save
	// little: pictures and fonts are compressed already.
	pdf.SetCompression(false)
	pdf.SetTitle("boldbox results", false)
	pdf.SetSubject(wording.Disclaimer, false)
	pdf.SetProducer("boldbox "+version.String(), false)
	pdf.SetLang("en-GB")
	pdf.SetCreationDate(time.Unix(0, 0).UTC())
	pdf.SetModificationDate(time.Unix(0, 0).UTC())
	for _, bold := range []bool{false, true} {
		pdf.AddUTF8FontFromBytes(family, weight(bold), slices.Clone(typeset.Font(bold)))
	}
	return &document{fonts: f, pdf: pdf, part: part}
}

// finish returns the file. The library always writes two dates, so they are
// covered with spaces, which moves no offset.
func (d *document) finish() ([]byte, error) {
	const dates = "/CreationDate (D:19700101000000)\n/ModDate (D:19700101000000)"
	var file bytes.Buffer
	if err := d.pdf.Output(&file); err != nil {
		return nil, err
	}
	at := bytes.LastIndex(file.Bytes(), []byte(dates))
	if at < 0 {
		return nil, errors.New("the report's date could not be removed")
	}
	copy(file.Bytes()[at:], strings.Repeat(" ", len(dates)))
	return file.Bytes(), nil
}

// startPage draws what every page carries, since pages get separated.
func (r *report) startPage(d *document, page int, packs []*modelpack.Pack) {
	d.pdf.AddPage()
	d.font, d.colour = style{}, color.RGBA{}
	d.text(left, 12, 18, heading, "boldbox")
	d.text(left+19, 12.6, 90, body, r.Site)
	d.text(left, 12.6, width, body.Strong().Right(), wording.Disclaimer)
	d.rule(18, ink)
	if slices.ContainsFunc(packs, func(p *modelpack.Pack) bool { return p.Cohort.Simulated }) {
		d.fill(left, 18, width, 5.6, ink)
		d.text(left, 18.7, width, body.Strong().Centred().In(paper), wording.Simulated)
	}

	d.rule(bottom+3, band)
	d.paragraph(left, bottom+4.5, 112, caption, namePacks(packs), 2)
	d.text(left, bottom+4.5, width, caption.Right(), fmt.Sprintf("Page %d of %d", page+1, r.pages()))
	d.text(right-64, bottom+4.5+leading(caption), 64, caption.Right(), "boldbox "+version.String())
}

// signature draws lines to fill in by hand, since the device knows neither the date nor who uses it.
var signature = block{height: 12, draw: func(d *document, y float64) {
	for _, blank := range []column{{left, 60, "Date", 0}, {left + 68, width - 68, "Operator", 0}} {
		blank.set(d, y+4.5, body.In(muted), blank.name)
		start := d.ruler(body).Width([]rune(blank.name)) + 2
		d.fill(blank.x+start, y+8.2, blank.width-start, 0.2, ink)
	}
}}

// link makes a strip of the page lead to another page, if that is in this file.
func (d *document) link(y, height float64, page int) {
	if page/filePages == d.part {
		link := d.pdf.AddLink()
		d.pdf.SetLink(link, 0, page%filePages+1)
		d.pdf.Link(left, y, width, height, link)
	}
}

// setFill colours shapes and text alike. It bypasses the library, which would set the colour again for each text.
func (d *document) setFill(c color.RGBA) {
	if c != d.colour {
		d.pdf.RawWriteStr(operands(c) + " rg")
		d.colour = c
	}
}

func (d *document) fill(x, y, w, h float64, c color.RGBA) {
	d.setFill(c)
	d.pdf.Rect(x, y, w, h, "F")
}

func (d *document) rule(y float64, c color.RGBA) { d.fill(left, y-0.1, width, 0.2, c) }

// image places a PNG, and takes its height from its width. Each name is stored once.
func (d *document) image(name string, png []byte, x, y, w float64) {
	options := fpdf.ImageOptions{ImageType: "png"}
	d.pdf.RegisterImageOptionsReader(name, options, bytes.NewReader(png))
	d.pdf.ImageOptions(name, x, y, w, 0, false, options, 0, "")
}

// scale draws a probability on a line from 0 to 1, over the inconclusive band.
func (d *document) scale(x, y, w, h float64, c modelpack.Calibration, probability float64) {
	d.fill(x+w*c.Low, y, w*(c.High-c.Low), h, band)
	d.fill(x, y+h/2-0.1, w, 0.2, muted)
	d.fill(x, y, 0.2, h, muted)
	d.fill(x+w-0.2, y, 0.2, h, muted)
	d.setFill(ink)
	d.pdf.Circle(x+w*probability, y+h/2, h/3, "F")
}
