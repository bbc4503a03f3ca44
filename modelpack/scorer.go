package modelpack

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// A Result is what a pack makes of one scan.
type Result struct {
	// Probability is that of the case group.
	Probability float64
	Call        Call
	// Outputs are the network's own, the same on every processor for the same features.
	Outputs [network.Classes]int32
	// TimePoints is the length of a series, with any volumes that were left out.
	TimePoints  int
	Quality     connectome.Quality
	Differences profile.Differences
	// Validity says whether the pack's record holds for the scan.
	Validity Validity
	// EmptyRegions indexes the atlas. It is valid until the Scorer's next scan.
	EmptyRegions []int
}

// A Scorer scores scans with one pack, on one goroutine.
type Scorer struct {
	pack        *Pack
	fingerprint func() string // which hashes the whole reference, so only a vector that names one asks
	extractor   *connectome.Extractor
	runner      *network.Runner
	features    []float32
	checker     *profile.Checker       // made for the first scan that needs it
	vectors     *profile.VectorChecker // likewise
	differences profile.Differences
}

// NewScorer returns a Scorer with its own working memory.
func (p *Pack) NewScorer() *Scorer {
	return &Scorer{
		pack:        p,
		fingerprint: sync.OnceValue(p.Recipe.Fingerprint),
		extractor:   p.Recipe.NewExtractor(),
		runner:      p.Network.NewRunner(),
		features:    make([]float32, connectome.Edges(p.Recipe.Regions)),
	}
}

// Features returns a scan's feature vector, which is valid until the next
// scan. An error is a refusal, worded for a clinician.
func (s *Scorer) Features(scan *connectome.Scan) ([]float32, error) {
	if regions := s.pack.Recipe.Regions; scan.Regions != regions {
		return nil, fmt.Errorf("has %d regions, but the %s atlas has %d", scan.Regions, s.pack.Atlas.Name, regions)
	}
	if scan.Fingerprint != "" && scan.Fingerprint != s.fingerprint() {
		return nil, fmt.Errorf("was made for another pack (recipe %s, not %s): make it again from the scan", scan.Fingerprint, s.fingerprint())
	}
	if err := s.extractor.ExtractSound(s.features, scan); err != nil {
		return nil, err
	}
	if err := s.checkResemblance(scan); err != nil {
		return nil, err
	}
	return s.features, nil
}

func (s *Scorer) checkResemblance(scan *connectome.Scan) error {
	s.differences = 0
	switch {
	case scan.Kind != connectome.Vector:
		return s.checkCorrelations(s.extractor.Correlations())
	case scan.Fingerprint == "":
		if s.vectors == nil {
			s.vectors = s.pack.Profile.NewVectorChecker()
		}
		return s.vectors.Check(s.features)
	case s.pack.Recipe.Method == connectome.Pearson:
		// Without a reference, all atlases of one size share a fingerprint.
		return s.checkCorrelations(s.features)
	}
	return nil
}

func (s *Scorer) checkCorrelations(correlations []float32) (err error) {
	if s.checker == nil {
		s.checker = s.pack.Profile.NewChecker(s.pack.Atlas)
	}
	quality, _ := s.extractor.Quality()
	s.differences, err = s.checker.Check(correlations, quality)
	return err
}

// Score returns a scan's result, which depends on nothing but the scan and the
// pack. An error is a refusal, worded for a clinician.
func (s *Scorer) Score(scan *connectome.Scan) (Result, error) {
	features, err := s.Features(scan)
	if err != nil {
		return Result{}, err
	}
	quality, empty := s.extractor.Quality()
	outputs := s.runner.Run(features)
	probability := s.pack.Calibration.Probability(s.pack.Network.Margin(outputs))
	return Result{
		Probability:  probability,
		Call:         s.pack.Calibration.Call(probability),
		Outputs:      outputs,
		TimePoints:   scan.TimePoints,
		EmptyRegions: empty,
		Quality:      quality,
		Differences:  s.differences,
		Validity:     s.pack.Validity(scan.Preparation, s.differences),
	}, nil
}

// Explain says what each region had to do with the last scan, if that was scored.
func (s *Scorer) Explain() network.Explanation { return s.runner.Explain(s.pack.Profile.Features.Mean) }

// Correlations returns the last scan's Pearson correlations in feature order,
// or nil if it was a feature vector. They are valid until the next scan.
func (s *Scorer) Correlations() []float32 { return s.extractor.Correlations() }

// Note returns what a reader should know of a scored scan's quality, if anything.
func (p *Pack) Note(r Result) string {
	notes := r.Quality.Notes()
	if len(r.EmptyRegions) > 0 {
		labels := make([]string, len(r.EmptyRegions))
		for i, region := range r.EmptyRegions {
			labels[i] = strconv.Itoa(p.Atlas.Regions[region].Label)
		}
		notes = append(notes, fmt.Sprintf("no signal in %d of %d regions (%s)", len(labels), len(p.Atlas.Regions), strings.Join(labels, " ")))
	}
	if shortest := p.Cohort.TimePoints.Min; 0 < r.Quality.TimePoints && r.Quality.TimePoints < shortest {
		notes = append(notes, fmt.Sprintf("%d time points, fewer than any training scan (%d)", r.Quality.TimePoints, shortest))
	}
	if r.Validity == NotValidated {
		notes = slices.Insert(notes, 0, NotValidatedNote)
	}
	return strings.Join(append(notes, r.Differences.Notes()...), "; ")
}
