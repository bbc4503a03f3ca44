package compare

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer/report"
)

//go:embed tables.html
var tablesHTML string

var tables = template.Must(template.New("").Funcs(template.FuncMap{
	"percent":   wording.Percent,
	"decimal":   wording.Fraction,
	"simulated": func() string { return wording.Simulated },
	"kilobytes": func(bytes int) string { return fmt.Sprintf("%.1f", float64(bytes)/1000) },
	"seconds":   func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) },
	"millis":    func(d time.Duration) string { return fmt.Sprintf("%.4f", 1000*d.Seconds()) },
	"failure":   func(r row) string { return r.failure.String() },
	"best":      func(r row) string { return map[standing]string{separated: "best", notSeparated: "highest"}[r.best] },
}).Parse(tablesHTML))

// A section is one set's rows.
type section struct {
	Rows []row
	// Done are the rows that have a result, and Narrowest is each model's last of those.
	Done, Narrowest []row
	Verdict         string
	Methods         template.HTML
	// Earlier is set if this run did not read the set.
	Earlier bool
}

func newSection(rows []row) section {
	s := section{Rows: rows, Verdict: verdict(rows), Earlier: !slices.ContainsFunc(rows, func(r row) bool { return r.asked })}
	s.Done = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Result == nil })
	var methods []report.Methods
	for i, r := range s.Done {
		if methods = append(methods, r.Result.Methods); i+1 == len(s.Done) || s.Done[i+1].Model != r.Model {
			s.Narrowest = append(s.Narrowest, r)
		}
	}
	s.Methods = report.MethodsHTML(methods...)
	return s
}

// Of returns the row that stands for a model in the overview: a marked one, or else its last.
func (s section) Of(model string) (chosen *row) {
	for i, r := range s.Rows {
		if r.Model == model && (chosen == nil || chosen.Result == nil || r.best != "" || chosen.best == "" && r.Result != nil) {
			chosen = &s.Rows[i]
		}
	}
	return chosen
}

func (c *Comparison) writeHTML(w io.Writer) error {
	var sections []section
	var models []string
	for _, set := range bySet(c.rows) {
		sections = append(sections, newSection(set))
	}
	for _, r := range c.rows {
		if !slices.Contains(models, r.Model) {
			models = append(models, r.Model)
		}
	}
	var body strings.Builder
	err := tables.Execute(&body, map[string]any{
		"Sections": sections, "Models": models, "Seed": c.Seed, "Epochs": c.Epochs, "Cells": len(c.Cells), "Pending": len(c.Pending()),
		"Simulated": slices.ContainsFunc(c.rows, func(r row) bool { return r.Result != nil && r.Result.Simulated }),
	})
	if err != nil {
		return err
	}
	return report.Page(w, "Models compared", template.HTML(body.String()))
}
