package bench

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
)

// Note says which windows were discarded and why, or why there is no energy at all.
func (r Row) Note() string {
	if r.Err != nil {
		return r.Err.Error()
	}
	return r.Discarded.String()
}

func processor() string {
	return cmp.Or(soc.This().Processor(), "unnamed processor") + " (" + runtime.GOOS + "/" + runtime.GOARCH + ")"
}

// WriteText writes an aligned table, with what a reader needs to judge it.
func (rows Rows) WriteText(w io.Writer) error {
	var text, notes strings.Builder
	fmt.Fprintf(&text, "%s, kernel back end %s\n\n", processor(), kernel.Backend())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "Model\tRegions\tStage\tPrecision\tCores\tTime (ms)\tSize (kB)\tEnergy\tAbove idle\t")
	var metered *Row
	var watts, wattsAboveIdle []float64
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%d\t%s\t%.1f\t%s\t%s\t\n", r.Model, r.Regions, r.Stage, r.Precision, r.Cores,
			significant(r.Time.Seconds()*1000, 3), float64(r.Bytes)/1000, r.Total, r.AboveIdle)
		if note := r.Note(); note != "" {
			fmt.Fprintf(&notes, "%s %s, cores %d: %s\n", r.Model, cmp.Or(r.Precision, r.Stage), r.Cores, note)
		}
		if r.Total.Measured() {
			metered = &r
			watts, wattsAboveIdle = append(watts, r.Total.Value/r.Time.Seconds()), append(wattsAboveIdle, r.AboveIdle.Value/r.Time.Seconds())
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(&text)
	if slices.ContainsFunc(rows, func(r Row) bool { return !r.Shared }) {
		fmt.Fprintf(&text, "Figures are for one synthetic scan of %d time points. Each core works on a scan of its own.\n", TimePoints)
	}
	if slices.ContainsFunc(rows, func(r Row) bool { return r.Shared }) {
		fmt.Fprintf(&text, "From %s to %s, the cores share one synthetic raw run of %d × %d × %d voxels and %d volumes.\n", DICOM, RawScan, rawSide, rawSide, rawSlices, rawVolumes)
		fmt.Fprintf(&text, "It is read as either DICOM mosaics or a .nii.gz image, and %s is all the way from DICOM to the network's outputs.\n", RawScan)
	}
	fmt.Fprintln(&text, "Looping keeps the caches warm, so a single scan costs more.")
	if slices.ContainsFunc(rows, func(r Row) bool { return r.Precision == Float16 }) {
		fmt.Fprintln(&text, "float16 saves space only: its weights are widened to float32 on every run.")
	}
	if metered != nil {
		fmt.Fprintf(&text, "Energy is the whole board's, with its 95%% uncertainty. At the end: %s.\n", metered.Health)
		fmt.Fprintf(&text, "Energy over time, as the rows' median, is %.2f W, and %.2f W above idle.\n", median(watts), median(wattsAboveIdle))
	}
	_, err := io.WriteString(w, text.String()+notes.String())
	return err
}

// WriteCSV writes the rows for a program to read.
func (rows Rows) WriteCSV(w io.Writer) error {
	records := [][]string{{
		"model", "regions", "stage", "precision", "cores", "time_ms", "bytes",
		"energy_mj", "energy_uncertainty_mj", "above_idle_mj", "above_idle_uncertainty_mj",
		"windows_kept", "windows_discarded", "health", "processor", "back_end", "note",
	}}
	name := processor()
	for _, r := range rows {
		record := []string{
			batch.Text(r.Model), strconv.Itoa(r.Regions), r.Stage, r.Precision, strconv.Itoa(r.Cores),
			significant(r.Time.Seconds()*1000, 4), strconv.Itoa(r.Bytes),
		}
		for _, e := range []sensors.Estimate{r.Total, r.AboveIdle} {
			if e.Measured() {
				record = append(record, significant(1000*e.Value, 4), significant(1000*e.Uncertainty, 2))
			} else {
				record = append(record, sensors.NotMeasured, "")
			}
		}
		health := ""
		if r.Total.Measured() {
			health = r.Health.String()
		}
		records = append(records, append(record, strconv.Itoa(r.Kept), strconv.Itoa(len(r.Discarded)), health, name, kernel.Backend(), r.Note()))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// significant writes at least that many digits, without an exponent.
func significant(x float64, digits int) string {
	if x == 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(0, digits-1-int(math.Floor(math.Log10(math.Abs(x))))), 64)
}
