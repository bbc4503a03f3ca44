package compare

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// The tables' names in [Options.Dir].
const (
	HTMLFile = "compare.html"
	CSVFile  = "compare.csv"
)

func (c *Comparison) writeTables() error {
	// Several runs may share a folder. On a file system without locks, one at a time still works.
	if lock := flock.New(filepath.Join(c.Dir, storeDir, "lock")); lock.Lock() == nil {
		defer lock.Close()
	}
	if err := c.updateRows(); err != nil {
		return err
	}
	var page, table bytes.Buffer
	if err := errors.Join(c.writeHTML(&page), writeCSV(&table, c.rows)); err != nil {
		return err
	}
	return errors.Join(
		durable.Replace(filepath.Join(c.Dir, HTMLFile), page.Bytes(), 0o644),
		durable.Replace(filepath.Join(c.Dir, CSVFile), table.Bytes(), 0o644))
}

type figure struct {
	name  string
	value float64
}

func (r Figures) listed(result *Result) []figure {
	size, training, weakest := math.NaN(), math.NaN(), math.NaN()
	if r.Weakest != nil {
		weakest = r.Weakest.BalancedAccuracy.Value
	}
	if r.Bytes > 0 {
		size = float64(r.Bytes)
	}
	if result != nil {
		training = result.Training.Seconds()
	}
	return []figure{
		{"scans", float64(r.Total())},
		{"accuracy", r.Accuracy.Value}, {"accuracy_low", r.Accuracy.Low}, {"accuracy_high", r.Accuracy.High},
		{"auc", r.AUC.Value}, {"auc_low", r.AUC.Low}, {"auc_high", r.AUC.High},
		{"sensitivity", r.Sensitivity.Value}, {"specificity", r.Specificity.Value},
		{"macro_precision", r.Macro.Precision.Value}, {"macro_recall", r.Macro.Recall.Value}, {"macro_f1", r.Macro.F1.Value},
		{"weighted_precision", r.Weighted.Precision.Value}, {"weighted_recall", r.Weighted.Recall.Value}, {"weighted_f1", r.Weighted.F1.Value},
		{"bytes", size}, {"training_s", training}, {"inference_ms", 1000 * r.Inference.Seconds()},
		{"balanced_accuracy", r.BalancedAccuracy.Value}, {"balanced_accuracy_low", r.BalancedAccuracy.Low}, {"balanced_accuracy_high", r.BalancedAccuracy.High},
		{"weakest_site_balanced_accuracy", weakest},
	}
}

// noteColumn is where scripts expect the note. Later figures follow it.
const noteColumn = 24

// status never begins its note with a user's text, which a spreadsheet might run.
func (r row) status() (status, note string) {
	switch {
	case r.failure != noFailure:
		return "failed", "cause: " + r.failure.String()
	case r.Result == nil:
		return "pending", ""
	case r.Result.Simulated:
		return "ok", "SIMULATED; " + r.Result.Method
	}
	return "ok", r.Result.Method
}

// WriteCSV writes a row for each set, model and precision that this run asked for.
func (c *Comparison) WriteCSV(w io.Writer) error {
	return writeCSV(w, slices.DeleteFunc(slices.Clone(c.rows), func(r row) bool { return !r.asked }))
}

// writeCSV leaves a figure empty if it is unknown or undefined.
func writeCSV(w io.Writer, rows []row) error {
	header := []string{"pipeline", "strategy", "atlas", "model", "precision", "status"}
	for _, f := range (Figures{}).listed(nil) {
		header = append(header, f.name)
	}
	records := [][]string{append(slices.Insert(header, noteColumn, "note"), "weakest_site", "best")}
	for _, r := range rows {
		status, note := r.status()
		record := []string{r.Set.Pipeline, r.Set.Strategy, r.Set.Atlas, r.Model, string(r.Precision), status}
		for _, f := range r.Figures().listed(r.Result) {
			text := ""
			if r.Result != nil && !math.IsNaN(f.value) {
				text = strconv.FormatFloat(math.Round(f.value*1e6)/1e6, 'f', -1, 64)
			}
			record = append(record, text)
		}
		var weakest string
		if site := r.Figures().Weakest; site != nil {
			weakest = batch.Text(site.Name)
		}
		records = append(records, append(slices.Insert(record, noteColumn, note), weakest, string(r.best)))
	}
	return csv.NewWriter(w).WriteAll(records)
}
