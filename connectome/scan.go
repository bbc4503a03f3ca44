package connectome

import "image"

// Kind says what a scan's values are.
type Kind int

// The forms in which a scan can arrive.
const (
	Series Kind = iota // each region's signal over time
	Matrix             // a correlation matrix
	Vector             // a finished feature vector
)

func (k Kind) String() string {
	return [...]string{"time series", "correlation matrix", "feature vector"}[k]
}

// A Scan is one subject's data.
type Scan struct {
	Kind Kind
	// Name tells apart the scans of a file that holds several. It is empty otherwise.
	Name string
	// Label is the cell of a vector table's label column, as written.
	Label string
	// Regions is the number of atlas regions, for every kind.
	Regions int
	// TimePoints is the length of a series, and zero for the other kinds.
	TimePoints int
	// Values holds a series with a row a time point, a matrix with a row a
	// region, or a vector in lower-triangle order. NaN marks a missing value.
	Values []float64
	// RegionNames is the file's header, if it had one.
	RegionNames []string
	// Fingerprint names the recipe that made a vector, if the file says.
	Fingerprint string
	History
}

// A History is what is known of how a scan was taken and prepared. The zero value knows nothing.
type History struct {
	// RepetitionTime is the seconds between time points.
	RepetitionTime float64
	// Motion is each time point's framewise displacement in millimetres, or NaN
	// where that is unknown. It is nil if motion was not measured.
	Motion []float32
	// Minutes is the usable length, and MeanMotion the mean of Motion.
	Minutes, MeanMotion float64
	// Freedom is the degrees of freedom that were left, if boldbox denoised the scan.
	Freedom int
	// Preparation includes any denoising that boldbox did itself.
	Preparation Preparation
	// Denoised says whether boldbox did.
	Denoised bool
	// Registration shows the template's outline on the person's brain, if boldbox registered the run.
	Registration *image.Paletted
	// Notes say what was done to the scan, for a clinician.
	Notes []string
	// Runs counts the runs that were pooled, and is 0 for a scan that was read
	// alone. LeftOut says which of the visit's runs were refused, and why.
	Runs    int
	LeftOut []string
}

// Edges returns the length of a feature vector for that many regions.
func Edges(regions int) int {
	return regions * (regions - 1) / 2
}
