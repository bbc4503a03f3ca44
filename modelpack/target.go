package modelpack

import "cmp"

// A Target names the case group, which a pack tells from the controls. The zero
// value is autism.
type Target string

// String returns the name as it reads within a sentence.
func (t Target) String() string { return cmp.Or(string(t), "autism") }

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
	return [...]string{Case: t.String(), Control: "control", Inconclusive: ""}[c]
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
