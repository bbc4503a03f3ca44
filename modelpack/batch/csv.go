package batch

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/boldbox/boldbox/internal/version"
)

var columns = slices.Concat([]string{
	"file", "status", "probability", "call", "note", "output_0", "output_1",
	"pack", "pack_id", "software", "sha256", "simulated",
}, energyColumns(), []string{"subject", "session", "runs", "minutes", "mean_fd", "validated", "target", "scan_ms"})

// A CSV writes rows as UTF-8 under a header.
type CSV struct{ w *csv.Writer }

// NewCSV starts a table. Nothing is sure to reach w before Flush.
func NewCSV(w io.Writer) *CSV {
	c := &CSV{w: csv.NewWriter(w)}
	_ = c.w.Write(columns) // buffered; Flush reports a failure
	return c
}

// Write adds a row.
func (c *CSV) Write(row Row) error {
	status := "refused"
	var probability, call, pack, packID, simulated, validated, target string
	var outputs [2]string
	if !row.Refused {
		status, call = "ok", row.Pack.Target.Label(row.Result.Call)
		probability = strconv.FormatFloat(row.Result.Probability, 'f', 6, 64)
		validated = row.Result.Validity.String()
		for i, output := range row.Result.Outputs {
			outputs[i] = strconv.Itoa(int(output))
		}
	}
	if row.Pack != nil {
		target = row.Pack.Target.Name()
		pack, packID, simulated = row.Pack.Name, row.Pack.ID(), strconv.FormatBool(row.Pack.Cohort.Simulated)
	}
	return c.w.Write(slices.Concat([]string{
		Text(row.File), status, probability, call, Text(row.Note), outputs[0], outputs[1],
		Text(pack), packID, version.String(), row.SHA256, simulated,
	}, row.energyCells(), []string{
		Text(row.Subject), Text(row.Session), known(float64(row.Runs), 0), known(row.Minutes, 1), known(row.MeanMotion, 3), validated, Text(target),
		known(1000*row.Energy.Time().Seconds(), 3),
	}))
}

// known leaves the cell of an unknown figure empty.
func known(figure float64, decimals int) string {
	if figure > 0 {
		return strconv.FormatFloat(figure, 'f', decimals, 64)
	}
	return ""
}

// Flush writes out what is buffered, and reports any earlier failure.
func (c *CSV) Flush() error {
	c.w.Flush()
	return c.w.Error()
}

// Text keeps a cell as it is, unless a spreadsheet would run it as a formula or
// its bytes would make the table invalid UTF-8.
func Text(cell string) string {
	if !utf8.ValidString(cell) {
		quoted := strconv.Quote(cell)
		cell = quoted[1 : len(quoted)-1]
	}
	if strings.IndexAny(strings.TrimLeft(cell, " \t\r\n"), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
