package cohort

// With returns a cohort like c, of those members.
func (c *Cohort) With(members []Member) *Cohort {
	part := *c
	part.Members = members
	return &part
}
