package connectome

// A Preparation says how scans were made ready. An empty field is unknown.
type Preparation struct {
	// Pipeline is the software, such as "cpac" or "fmriprep".
	Pipeline string `json:",omitempty"`
	// Strategy is its way of denoising, such as "filt_noglobal".
	Strategy string `json:",omitempty"`
}
