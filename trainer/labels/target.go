package labels

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/boldbox/boldbox/modelpack"
)

// Groups holds the flags that name the two groups and say which cells mean each.
type Groups struct {
	Case         string
	CaseValue    []string
	Autism       []string
	Control      []string
	ControlValue []string
}

// Options settles the target and the coding. A group's name is also its cell,
// unless values are given for it. Without a name, the target is o's own.
func (g Groups) Options(o Options) (Options, error) {
	o.Case, o.Control = slices.Concat(g.CaseValue, g.Autism), g.Control
	cases, controls := g.Case, ""
	switch {
	case len(g.ControlValue) > 0 && len(g.Control) > 1:
		return o, errors.New("beside --control-value, --control is the group's name: give it once")
	case len(g.ControlValue) > 0:
		o.Control, controls = g.ControlValue, strings.Join(g.Control, "")
	case cases != "" && len(o.Case) == 0 && len(g.Control) == 1 && !isCode(g.Control[0]):
		controls = g.Control[0]
	}
	if slices.Contains(controlWords, canonical(controls)) {
		controls = ""
	}
	if cases == "" && o.Target == "" && slices.ContainsFunc(o.Case, namesOtherThanAutism) {
		if len(o.Case) > 1 {
			return o, fmt.Errorf("the cases are %s: give them one name with --case, such as --case autism", quoted(o.Case))
		}
		cases = o.Case[0]
	}
	if cases == "" && controls == "" {
		return o, nil
	}
	var err error
	if o.Target, err = modelpack.NewTarget(cmp.Or(cases, o.Target.String()), controls); err != nil {
		return o, fmt.Errorf("--case and --control name the groups, and --case-value and --control-value give their codes: %w", err)
	}
	return o, nil
}

// isCode reports whether a cell marks a group without saying what it is.
func isCode(cell string) bool {
	word := canonical(cell)
	return isNumber(cell) || utf8.RuneCountInString(word) < 2 || slices.Contains([]string{
		"yes", "no", "true", "false", "patient", "patients", "case", "cases", "positive", "negative", "affected", "unaffected",
	}, word)
}

func namesOtherThanAutism(cell string) bool {
	word := canonical(cell)
	return !isCode(cell) && !slices.Contains(autismWords, word) && !strings.HasPrefix(word, "autis")
}

// CaseFlag returns the flag that lists the cases' cells.
func (o Options) CaseFlag() string {
	if o.Target.IsAutism() {
		return "--autism"
	}
	return "--case-value"
}

// yesNoColumns are the headings under which "yes" marks a case.
func (o Options) yesNoColumns() []string {
	if o.Target.IsAutism() {
		return []string{"autism", "asd"}
	}
	return []string{heading(o.Target.String())}
}

// labelColumns returns the headings that may hold the groups, best first.
func (o Options) labelColumns() []string {
	if o.Target.IsAutism() {
		return labelColumns
	}
	if name := canonical(o.Target.String()); name == "female" || name == "male" {
		// Codes that were given for sex must not be read from a column of diagnoses.
		if len(o.Case) > 0 {
			return sexColumns
		}
		return slices.Concat(sexColumns, labelColumns)
	}
	others := slices.DeleteFunc(slices.Clone(labelColumns), func(name string) bool { return name == "autism" || name == "asd" })
	return append(others, o.yesNoColumns()...)
}

// HasBothGroups reports whether the table has a case and a control.
func (t *Table) HasBothGroups() bool {
	has := func(d Diagnosis) bool {
		return slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Diagnosis == d })
	}
	return has(Case) && has(Control)
}
