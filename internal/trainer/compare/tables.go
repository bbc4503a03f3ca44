package compare

import (
	"bytes"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/report"
)

// The tables' names in [Options.Dir].
const (
	HTMLFile = "compare.html"
	CSVFile  = "compare.csv"
)

// A row is a cell at one precision. Its figures are zero unless it has a result.
type row struct {
	*Cell
	Precision trainer.Precision
	Figures
}

func (c *Comparison) rows() (rows []row) {
	for _, cell := range c.Cells {
		for _, precision := range cell.shown {
			r := row{Cell: cell, Precision: precision}
			if cell.Result != nil {
				r.Figures = cell.Result.Figures[precision]
			}
			rows = append(rows, r)
		}
	}
	return rows
}

func (c *Comparison) writeTables() error {
	var page, table bytes.Buffer
	if err := errors.Join(c.writeHTML(&page), c.WriteCSV(&table)); err != nil {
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

func (r row) figures() []figure {
	size, training := math.NaN(), math.NaN()
	if r.Bytes > 0 {
		size = float64(r.Bytes)
	}
	if r.Result != nil {
		training = r.Result.Training.Seconds()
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
	}
}

// noteColumn is where scripts expect the note. Later figures follow it.
const noteColumn = 24

// status never begins its note with a user's text, which a spreadsheet might run.
func (r row) status() (status, note string) {
	switch {
	case r.Err != nil:
		return "failed", "cause: " + r.Err.Error()
	case r.Result == nil:
		return "pending", ""
	case r.Result.Simulated:
		return "ok", "SIMULATED; " + r.Result.Method
	}
	return "ok", r.Result.Method
}

// WriteCSV writes a row for each set, model and precision. A figure that is unknown or undefined is empty.
func (c *Comparison) WriteCSV(w io.Writer) error {
	header := []string{"pipeline", "strategy", "atlas", "model", "precision", "status"}
	for _, f := range (row{Cell: new(Cell)}).figures() {
		header = append(header, f.name)
	}
	records := [][]string{slices.Insert(header, noteColumn, "note")}
	for _, r := range c.rows() {
		status, note := r.status()
		record := []string{r.Set.Pipeline, r.Set.Strategy, r.Set.Atlas, r.Model.Name, string(r.Precision), status}
		for _, f := range r.figures() {
			text := ""
			if r.Result != nil && !math.IsNaN(f.value) {
				text = strconv.FormatFloat(math.Round(f.value*1e6)/1e6, 'f', -1, 64)
			}
			record = append(record, text)
		}
		records = append(records, slices.Insert(record, noteColumn, note))
	}
	return csv.NewWriter(w).WriteAll(records)
}

//go:embed tables.html
var tablesHTML string

var tables = template.Must(template.New("").Funcs(template.FuncMap{
	"percent":   wording.Percent,
	"decimal":   wording.Fraction,
	"simulated": func() string { return wording.Simulated },
	"kilobytes": func(bytes int) string { return fmt.Sprintf("%.1f", float64(bytes)/1000) },
	"seconds":   func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) },
	"millis":    func(d time.Duration) string { return fmt.Sprintf("%.4f", 1000*d.Seconds()) },
}).Parse(tablesHTML))

// A section is one set's rows, and the first of them that has a result.
type section struct {
	Set
	Rows   []row
	Sample *row
}

// Narrowest returns each model's last row.
func (s section) Narrowest() (rows []row) {
	for i, r := range s.Rows {
		if i+1 == len(s.Rows) || s.Rows[i+1].Model.Name != r.Model.Name {
			rows = append(rows, r)
		}
	}
	return rows
}

func (c *Comparison) writeHTML(w io.Writer) error {
	rows := c.rows()
	var sections []section
	for _, set := range c.Sets {
		s := section{Set: set, Rows: slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Set != set })}
		if i := slices.IndexFunc(s.Rows, func(r row) bool { return r.Result != nil }); i >= 0 {
			s.Sample = &s.Rows[i]
		}
		sections = append(sections, s)
	}
	var body strings.Builder
	err := tables.Execute(&body, map[string]any{
		"Sections": sections, "Seed": c.Seed, "Epochs": c.Epochs, "Cells": len(c.Cells), "Pending": len(c.Pending()),
		"Simulated": slices.ContainsFunc(rows, func(r row) bool { return r.Result != nil && r.Result.Simulated }),
	})
	if err != nil {
		return err
	}
	return report.Page(w, "Models compared", template.HTML(body.String()))
}
