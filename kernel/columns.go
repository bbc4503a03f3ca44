package kernel

// Columns returns a view of m's columns from one index up to another.
func (m Matrix) Columns(from, to int) Matrix {
	return m.window(0, from, m.Rows, to-from)
}
