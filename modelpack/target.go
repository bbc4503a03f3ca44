package modelpack

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Target names the two groups that a pack tells apart: the cases, as in
// "ADHD", and the others if they are not called controls, as in "female vs
// male". The zero value is autism.
type Target string

const (
	autism  = "autism"
	control = "control"
	versus  = " vs "
	// maxGroupName is what fits beside a result on the screen.
	maxGroupName = 40
)

// NewTarget checks the groups' names. An empty name is autism, or control.
func NewTarget(cases, controls string) (Target, error) {
	cases, controls = cmp.Or(cases, autism), cmp.Or(controls, control)
	for _, name := range []*string{&cases, &controls} {
		if err := checkGroupName(*name); err != nil {
			return "", fmt.Errorf("%.60q cannot name a group: %w", *name, err)
		}
		*name = strings.Join(strings.Fields(*name), " ")
	}
	switch lower := strings.ToLower(cases); {
	case lower == control || lower == "controls" || strings.EqualFold(cases, controls):
		return "", fmt.Errorf("%q cannot name the cases: they are the group that is told from the %s group", cases, controls)
	case !strings.EqualFold(controls, control):
		return Target(cases + versus + controls), nil
	case lower == autism:
		return "", nil
	}
	return Target(cases), nil
}

func checkGroupName(name string) error {
	switch {
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return errors.New("it holds a character that cannot be printed")
	case utf8.RuneCountInString(name) > maxGroupName:
		return fmt.Errorf("it is longer than %d characters", maxGroupName)
	case !strings.ContainsFunc(name, unicode.IsLetter):
		return errors.New("it has no letter, so it would tell a reader nothing")
	case slices.Contains(strings.Fields(strings.ToLower(name)), strings.TrimSpace(versus)):
		return errors.New("it names two groups")
	}
	return nil
}

// String returns the cases' name as it reads within a sentence.
func (t Target) String() string {
	cases, _, _ := strings.Cut(string(t), versus)
	return cmp.Or(cases, autism)
}

// Controls returns the other group's name.
func (t Target) Controls() string {
	_, controls, _ := strings.Cut(string(t), versus)
	return cmp.Or(controls, control)
}

// Name tells the target from every other.
func (t Target) Name() string { return cmp.Or(string(t), autism) }

// Key is equal for targets that differ only in letter case. It is empty for
// autism, as it is in whatever was stored before there were other targets.
func (t Target) Key() string {
	if strings.EqualFold(string(t), autism) {
		return ""
	}
	return strings.ToLower(string(t))
}

// Is reports whether two targets are the same.
func (t Target) Is(other Target) bool { return t.Key() == other.Key() }

// IsAutism reports whether the cases are autistic, whoever the others are.
func (t Target) IsAutism() bool { return strings.EqualFold(t.String(), autism) }

// PackName returns a pack's default name, as in "compact-aal" or "ADHD-compact-aal".
func (t Target) PackName(model, atlas string) string {
	name := model + "-" + atlas
	if t.Key() == "" {
		return name
	}
	return strings.ReplaceAll(string(t), " ", "-") + "-" + name
}

// A Call says which group a scan is closer to. [Target.Label] words it.
type Call int

// The three calls.
const (
	Inconclusive Call = iota
	Case
	Control
)

// Group names the group that a call points to. It is empty for Inconclusive.
func (t Target) Group(c Call) string {
	return [...]string{Case: t.String(), Control: t.Controls(), Inconclusive: ""}[c]
}

// Label words a call for a table, as in "closer to autism group".
func (t Target) Label(c Call) string {
	if c == Inconclusive {
		return "inconclusive"
	}
	return "closer to " + t.Group(c) + " group"
}

// Describe words a call for a sentence, as in "closer to the autism group".
func (t Target) Describe(c Call) string {
	if c == Inconclusive {
		return t.Label(c)
	}
	return "closer to the " + t.Group(c) + " group"
}
