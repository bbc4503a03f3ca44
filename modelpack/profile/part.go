package profile

import (
	"fmt"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
)

// CheckPart refuses one site's part of a cohort if the rest would refuse most of
// its scans. Scans that all share a fault, such as another region order, look
// sound beside each other. The profile needs only its count and mean correlations.
func (p *Profile) CheckPart(atlas *connectome.Atlas, part Sample) error {
	scans, edges := part.Features.Rows, len(p.Correlations.Mean)
	rest := Profile{Scans: p.Scans - scans}
	if part.Correlations == nil || edges != part.Features.Cols || min(scans, rest.Scans) < fewestScans || len(atlas.Regions) < fewestRegions {
		return nil
	}
	own, sum := make([]float32, edges), make([]float32, edges)
	for scan := range scans {
		part.Correlations(scan, own)
		kernel.Axpy(sum, 1, own)
	}
	rest.Correlations.Mean = make([]float32, edges)
	kernel.Axpy(rest.Correlations.Mean, float32(p.Scans)/float32(rest.Scans), p.Correlations.Mean)
	kernel.Axpy(rest.Correlations.Mean, -1/float32(rest.Scans), sum)
	for scan := range scans {
		part.Correlations(scan, own)
		kernel.Axpy(sum, -1, own)
		rest.Correlations.Typical += correlation(own, sum) / float64(scans)
		kernel.Axpy(sum, 1, own)
	}
	if rest.Correlations.Typical < leastTypical {
		return nil
	}
	checker, refused := rest.NewChecker(atlas), 0
	for scan := range scans {
		part.Correlations(scan, own)
		if _, err := checker.Check(own, connectome.Quality{}); err != nil {
			if refused++; 4*refused > 3*scans {
				return fmt.Errorf("most scans here are unlike the other sites'; of one of them: %w", err)
			}
		}
	}
	return nil
}
