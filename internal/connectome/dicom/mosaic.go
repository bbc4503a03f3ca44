package dicom

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"
)

const csaMagic, sliceTimesField = "SV10", "MosaicRefAcqTimes"

// csaNumbers returns a field of Siemens's private header, whose layout nibabel documents.
func csaNumbers(csa []byte, name string) (numbers []float64) {
	const start, nameBytes, fieldBytes, itemBytes = 16, 64, 84, 16
	if !bytes.HasPrefix(csa, []byte(csaMagic)) || len(csa) < start {
		return nil
	}
	for rest := csa[start:]; len(rest) >= fieldBytes; {
		own, _, _ := bytes.Cut(rest[:nameBytes], []byte{0})
		items := binary.LittleEndian.Uint32(rest[76:])
		for rest = rest[fieldBytes:]; items > 0 && len(rest) >= itemBytes; items-- {
			length := int(min(binary.LittleEndian.Uint32(rest[4:]), uint32(len(rest)-itemBytes)))
			if string(own) == name && length > 0 {
				text, _, _ := bytes.Cut(rest[itemBytes:][:length], []byte{0})
				numbers = append(numbers, value(text).decimal())
			}
			rest = rest[min(itemBytes+(length+3)&^3, len(rest)):]
		}
		if string(own) == name {
			break
		}
	}
	return numbers
}

// A tiling says how a file's pixels divide into slices.
type tiling struct{ width, height, across int }

// slicesOf returns a file's slices, and where each one's first pixel is.
func (h *header) slicesOf() (frames []frame, t tiling, err error) {
	switch t = (tiling{h.columns, h.rows, 0}); {
	case strings.Contains(h.imageType, "MOSAIC"):
		return h.siemensMosaic()
	case h.tiles > 0 && len(h.frames) == h.tiles:
		t.across = int(math.Ceil(math.Sqrt(float64(h.tiles))))
		t.width, t.height = h.columns/t.across, h.rows/((h.tiles+t.across-1)/t.across)
		for i := range h.frames {
			h.frames[i].stack = i + 1
		}
		return h.frames, t, nil
	case len(h.frames) > 0 && len(h.frames) == h.frameCount:
		return h.frames, t, nil
	case h.frameCount > 1 || len(h.frames) > 0:
		return nil, t, errors.New("it does not say where each of a file's slices lies")
	}
	h.stack = 0 // GE counts on through the volumes
	return []frame{h.frame}, t, nil
}

func (h *header) siemensMosaic() (frames []frame, t tiling, err error) {
	count, normal := csaNumbers(h.siemensImage, "NumberOfImagesInMosaic"), csaNumbers(h.siemensImage, "SliceNormalVector")
	if len(count) != 1 || len(normal) != 3 || !(count[0] >= 1 && count[0] <= 1024) {
		return nil, t, errors.New("its mosaics have lost Siemens's private header, which alone says which way the slices run: export it again, keeping private tags")
	}
	t.across = int(math.Ceil(math.Sqrt(count[0])))
	t.width, t.height = h.columns/t.across, h.rows/t.across
	h.diffusion = h.diffusion || slices.ContainsFunc(csaNumbers(h.siemensImage, "B_value"), func(b float64) bool { return b > 0 })
	// The header gives the corner that one slice as large as the whole mosaic would have.
	alongRow, downColumn := h.axes()
	corner := r3.Add(vec(h.position[:]), r3.Add(r3.Scale(float64(h.columns-t.width)/2, alongRow), r3.Scale(float64(h.rows-t.height)/2, downColumn)))
	times := csaNumbers(h.siemensImage, sliceTimesField)
	if len(times) == 0 {
		times = siemensTimes(h.siemensSeries, int(count[0]), h.repetitionTime)
	}
	for i := range int(count[0]) {
		f, at := h.frame, r3.Add(corner, r3.Scale(float64(i)*h.gap, vec(normal)))
		if f.position, f.stack = [3]float64{at.X, at.Y, at.Z}, i+1; i < len(times) {
			f.time += times[i] / 1000
		}
		frames = append(frames, f)
	}
	return frames, t, nil
}
