package scanfile

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/npy"
)

// fingerprintTag opens the comment that names a vector's recipe. NumPy skips it
// both in a text file and in the header of an .npy file, which is Python source.
const fingerprintTag = "# boldbox-recipe="

var fingerprintComment = regexp.MustCompile(`(?i)` + fingerprintTag + `([\w.:+/-]{1,128})`)

func findFingerprint(text []byte) string {
	if !bytes.Contains(text, []byte("=")) {
		return ""
	}
	if match := fingerprintComment.FindSubmatch(text); match != nil {
		return strings.ToLower(string(match[1]))
	}
	return ""
}

// WriteVector writes a feature vector, with the fingerprint of its recipe, in
// the format "npy" or "csv". Reading it back gives the same values exactly.
func WriteVector(w io.Writer, format string, vector []float32, fingerprint string) error {
	if findFingerprint([]byte(fingerprintTag+fingerprint)) != fingerprint {
		return fmt.Errorf("%q is not a recipe's fingerprint", fingerprint)
	}
	var data []byte
	switch format {
	case "npy":
		data = npy.Encode(vector, fingerprintTag+fingerprint)
	case "csv":
		data = []byte(fingerprintTag + fingerprint + "\n")
		for _, v := range vector {
			// Nine digits single out a float32, and a fixed width shows up a cut.
			data = append(strconv.AppendFloat(data, float64(v), 'e', 8, 32), '\n')
		}
	default:
		return fmt.Errorf("unknown vector format %q: use npy or csv", format)
	}
	_, err := w.Write(data)
	return err
}
