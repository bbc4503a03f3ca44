package connectome

import (
	"fmt"
	"regexp"
	"strings"
)

// A Preparation says how scans were made ready. An empty field is unknown.
type Preparation struct {
	// Pipeline is the software, such as "cpac" or "fmriprep".
	Pipeline string `json:",omitempty"`
	// Strategy is its way of denoising, such as "filt_noglobal".
	Strategy string `json:",omitempty"`
}

// NewPreparation checks a user's words for a preparation, and spells them as they are recorded.
func NewPreparation(pipeline, strategy string) (Preparation, error) {
	for _, name := range []string{pipeline, strategy} {
		if !preparationName.MatchString(name) {
			return Preparation{}, fmt.Errorf("%.60q cannot name a pipeline or a strategy: use up to 40 letters, digits, spaces and . _ + -", name)
		}
	}
	// C-PAC and cpac are one pipeline, as are XCP-D and xcp_d.
	pipeline = strings.NewReplacer("-", "", "_", "").Replace(pipeline)
	spell := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	return Preparation{Pipeline: spell(pipeline), Strategy: spell(strategy)}, nil
}

var preparationName = regexp.MustCompile(`^[\pL\d ._+-]{0,40}$`)

// OwnPipeline is the pipeline of raw scans that boldbox prepared. A pack that
// was measured on such scans always records it.
const OwnPipeline = "boldbox"
