package labels

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Diagnosis is the group that a cell puts its subject in.
type Diagnosis int

// Only Case and Control are trained on.
const (
	Missing Diagnosis = iota
	Other
	Case
	Control
)

const abideLabel = "dxgroup"

// Words for each group, as canonical returns them. "Patient", "case" and
// "non-autistic" are absent because they may stand for another diagnosis.
var (
	autismWords = []string{
		"autism", "autistic", "asd", "asc", "aut", "autisticdisorder", "autismspectrum",
		"autismspectrumdisorder", "autismspectrumdisorders", "autismspectrumcondition",
		"asperger", "aspergers", "aspergersyndrome", "aspergerssyndrome", "aspergersdisorder", "pddnos",
	}
	controlWords = []string{
		"control", "controls", "ctrl", "ctl", "con", "healthy", "healthycontrol", "healthycontrols", "hc",
		"typical", "typicalcontrol", "tc", "typicallydeveloping", "typicaldevelopment", "td", "tdc",
		"typicallydevelopingcontrol", "neurotypical", "nt", "normal", "normalcontrol", "nc",
	}
)

// canonical makes equal the ways of writing one word or number. It keeps the
// marks that change a meaning, as in "autism?" and "ASD-".
func canonical(cell string) string {
	cell = strings.TrimSpace(cell)
	if value, ok := number(cell); ok {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	word := strings.Trim(cell, "?+-")
	before, after, _ := strings.Cut(cell, word)
	return before + heading(word) + after
}

// Decode returns the diagnosis in each cell of the named column. It fails if a
// cell might be of either group and the options do not say which.
func (o Options) Decode(column string, cells []string) ([]Diagnosis, error) {
	coding, err := o.coding(column, cells)
	if err != nil {
		return nil, err
	}
	diagnoses := make([]Diagnosis, len(cells))
	var others []string
	for i, cell := range cells {
		diagnoses[i] = coding[canonical(cell)]
		if diagnoses[i] == Missing && !missing(cell) {
			diagnoses[i] = Other
			others = append(others, cell)
		}
	}
	var flags []string
	unexplained := slices.ContainsFunc(others, isNumber)
	if !slices.Contains(diagnoses, Case) || unexplained && len(o.Case) == 0 {
		flags = append(flags, o.CaseFlag()+" VALUE")
	}
	if !slices.Contains(diagnoses, Control) || unexplained && len(o.Control) == 0 {
		flags = append(flags, "--control VALUE")
	}
	inWords := fmt.Sprintf("write %q or %q for each subject", o.Target, o.Target.Controls())
	switch {
	case len(others) > 0 && len(flags) > 0:
		advice := "say which is which with " + strings.Join(flags, " and ")
		if o.Target.IsAutism() && !slices.Contains(diagnoses, Case) {
			advice += "; if the cases are not autistic, name them with --case NAME"
		}
		return nil, fmt.Errorf("the column %q holds %s, whose meaning is not certain: %s",
			column, quoted(others), o.Advise(advice, inWords))
	case len(flags) == 2:
		return nil, fmt.Errorf("the column %q holds no diagnoses: %s", column, o.Advise("name another with --label-column", inWords))
	}
	return diagnoses, nil
}

func isNumber(cell string) bool {
	_, ok := number(cell)
	return ok
}

// coding maps canonical cells to their group.
func (o Options) coding(column string, cells []string) (map[string]Diagnosis, error) {
	cases, controls := o.knownWords(column, cells)
	coding := map[string]Diagnosis{}
	if len(o.Control) == 0 {
		for _, word := range controls {
			coding[word] = Control
		}
	}
	if len(o.Case) == 0 {
		for _, word := range cases {
			coding[word] = Case
		}
	}
	for _, value := range o.Case {
		coding[canonical(value)] = Case
	}
	for _, value := range o.Control {
		code := canonical(value)
		if slices.ContainsFunc(o.Case, func(v string) bool { return canonical(v) == code }) {
			return nil, fmt.Errorf("%q is given to both %s and --control", value, o.CaseFlag())
		}
		coding[code] = Control
	}
	return coding, nil
}

// knownWords returns the canonical cells that mean each group without a flag.
func (o Options) knownWords(column string, cells []string) (cases, controls []string) {
	cases, controls = []string{canonical(o.Target.String())}, controlWords
	if name := canonical(o.Target.Controls()); !slices.Contains(controlWords, name) {
		controls = []string{name}
	}
	if o.Target.IsAutism() {
		cases = autismWords
	}
	switch name := heading(column); {
	case slices.Contains(o.yesNoColumns(), name):
		return slices.Concat(cases, []string{"yes", "y", "true"}), slices.Concat(controls, []string{"no", "n", "false"})
	case name == abideLabel && o.Target.Key() == "":
		// Any other cell shows that the column has been recoded.
		recoded := slices.ContainsFunc(cells, func(cell string) bool {
			return !missing(cell) && canonical(cell) != "1" && canonical(cell) != "2"
		})
		if !recoded {
			return []string{"1"}, []string{"2"}
		}
	}
	return cases, controls
}

// diagnoses reads every column that may hold them, and insists that those it
// can read agree. So a "group" of scanning days does no harm beside a "diagnosis".
func (o Options) diagnoses(g *grid, names []string) (written []string, diagnoses []Diagnosis, err error) {
	columns := g.find(names)
	if len(columns) > len(labelColumns) {
		return nil, nil, fmt.Errorf("%d columns may hold the diagnoses: %s", len(columns),
			o.Advise("give one a name of its own, and that to --label-column", "keep just one"))
	}
	var chosen string
	for _, c := range columns {
		cells := g.cells(c)
		decoded, decodeErr := o.Decode(g.header[c], cells)
		switch {
		case decodeErr != nil:
			err = cmp.Or(err, decodeErr)
		case diagnoses == nil && err != nil && !bothGroups(decoded):
			// A "status" of "normal" throughout cannot stand in for a coded diagnosis.
		case diagnoses == nil:
			chosen, written, diagnoses = g.header[c], cells, decoded
		case bothGroups(decoded) && !slices.Equal(diagnoses, decoded):
			return nil, nil, fmt.Errorf("the columns %q and %q disagree: %s", chosen, g.header[c],
				o.Advise("choose one with --label-column", "delete the wrong one"))
		}
	}
	if diagnoses == nil {
		return nil, nil, err
	}
	return written, diagnoses, nil
}

func bothGroups(diagnoses []Diagnosis) bool {
	return slices.Contains(diagnoses, Case) && slices.Contains(diagnoses, Control)
}

// quoted lists the first few distinct cells for a message.
func quoted(cells []string) string {
	const most = 12
	var list []string
	for _, cell := range cells {
		q := fmt.Sprintf("%.40q", cell)
		if slices.Contains(list, q) {
			continue
		}
		if len(list) == most {
			return strings.Join(list, ", ") + " and more"
		}
		list = append(list, q)
	}
	return strings.Join(list, ", ")
}
