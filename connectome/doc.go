// Package connectome turns a resting-state scan into a feature vector.
//
// To train, reduce each [Scan] with [Method.Connectivity], [Fit] a [Recipe] on
// the training subjects, and [Extractor.Embed] everyone. To score, call
// [Extractor.ExtractSound] with the stored recipe.
//
// A feature vector is a symmetric matrix's lower triangle by rows, without the
// diagonal: (1,0), (2,0), (2,1) and so on. Every feature is finite.
//
// A missing value in a series counts as its region's mean, and a time point
// with no value at all is left out, as are zeros and copies in the place of
// censored volumes, and unsteady first ones (see [Quality]). A missing correlation
// counts as zero. An empty region (see [Scan.EmptyRegions]) correlates
// with no other.
package connectome
