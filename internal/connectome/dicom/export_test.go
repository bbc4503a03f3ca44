package dicom

import "testing"

// KeepSlices has searches keep only so many, for one test.
func KeepSlices(t *testing.T, n int) {
	usual := keptSlices
	keptSlices = n
	t.Cleanup(func() { keptSlices = usual })
}
