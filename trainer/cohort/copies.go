package cohort

import "slices"

// people joins the ids that may be of one person. It maps an id to a lesser one.
type people map[string]string

// of returns the least id that is joined to this one.
func (p people) of(id string) string {
	parent, ok := p[id]
	if !ok {
		return id
	}
	p[id] = p.of(parent)
	return p[id]
}

// join reports whether the ids were apart.
func (p people) join(a, b string) bool {
	if a, b = p.of(a), p.of(b); a != b {
		p[max(a, b)] = min(a, b)
	}
	return a != b
}

// dropCopies keeps one of each set of equal scans, or none if their labels differ.
func (l *loader) dropCopies(entries []entry, people people) []entry {
	first := map[uint64]entry{}
	disputed := map[uint64]bool{}
	for _, e := range entries {
		original, ok := first[e.digest]
		if !ok {
			first[e.digest] = e
			continue
		}
		people.join(original.ID, e.ID)
		disputed[e.digest] = disputed[e.digest] || original.Case != e.Case
	}
	seen := map[uint64]bool{}
	return slices.DeleteFunc(entries, func(e entry) bool {
		copied := seen[e.digest]
		seen[e.digest] = true
		switch original := first[e.digest].File; {
		case copied && disputed[e.digest]:
			l.leaveOut("pairs of exact copies with different diagnoses", 1,
				"left out both %s and %s: they are exact copies, and the copies' diagnoses differ", original, e.File)
		case copied:
			l.leaveOut("an exact copy of another scan", 1, "left out %s: it is an exact copy of %s", e.File, original)
		}
		return copied || disputed[e.digest]
	})
}
