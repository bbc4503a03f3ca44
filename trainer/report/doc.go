// Package report presents an evaluation. Fill in a [Report], and call
// [Report.WriteText] or [Report.WriteHTML]. [WritePredictions] writes the table
// behind both, and [Page] frames other results in the same style.
//
// A figure that is undefined, such as the AUC of a site with one group, reads as a dash.
package report
