package dicom

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Older scanners do not record when each slice was taken, but their protocols say what was planned.

var protocolLine = regexp.MustCompile(`(sSliceArray\.ucMode|lDelayTimeInTR|sSliceArray\.ucImageNumb\w+)\s*=\s*(\w+)`)

// siemensTimes gives the slices' milliseconds from the protocol, for software older than 2009.
func siemensTimes(protocol []byte, count int, repetitionTime float64) (times []float64) {
	const ascending, descending, interleaved = 1, 2, 4
	var mode, delay int64
	if at := bytes.Index(protocol, []byte("### ASCCONV BEGIN")); at >= 0 {
		for _, match := range protocolLine.FindAllSubmatch(protocol[at:], 8) {
			switch number, _ := strconv.ParseInt(string(match[2]), 0, 64); string(match[1]) {
			case "sSliceArray.ucMode":
				mode = number
			case "lDelayTimeInTR":
				delay = number
			default: // the tiles are numbered backwards
				return nil
			}
		}
	}
	for i := range count {
		// An interleaved run ends its first pass on the last slice.
		turn, known := map[int64]int{ascending: i, descending: count - 1 - i, interleaved: i/2 + (count-1-i)%2*((count+1)/2)}[mode]
		if !known {
			return nil
		}
		times = append(times, float64(turn)*(repetitionTime-float64(delay)/1000)/float64(count))
	}
	return times
}

// geTimes gives the slices' seconds from GE's protocol, which is gzip after four bytes of length.
func (h *header) geTimes(order [][]slice) (times []float64) {
	text, err := gzip.NewReader(bytes.NewReader(h.geProtocol[min(4, len(h.geProtocol)):]))
	if err != nil || strings.Contains(h.sequence, "HYPERBAND") || !(h.repetitionTime > 0) {
		return nil
	}
	protocol, _ := io.ReadAll(io.LimitReader(text, 1<<16)) // padding may follow it
	interleaved := bytes.Contains(protocol, []byte(`SLICEORDER "1"`))
	if !interleaved && !bytes.Contains(protocol, []byte(`SLICEORDER "0"`)) {
		return nil
	}
	count := len(order)
	for i := range count {
		turn := i
		if order[0][0].instance > order[count-1][0].instance { // it started at the top
			turn = count - 1 - i
		}
		if interleaved {
			turn = turn/2 + turn%2*((count+1)/2)
		}
		times = append(times, float64(turn)*h.repetitionTime/1000/float64(count))
	}
	return times
}
