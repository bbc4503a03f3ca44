package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
)

// PreparedSuffix ends the name of a series that boldbox has prepared, before its extension.
const PreparedSuffix = "_desc-prepared_timeseries"

// A Prepared is the JSON side file of a series that boldbox has prepared. It
// carries the run's history, so that nothing is done to the series twice. A
// figure that is unknown is left out.
type Prepared struct {
	RepetitionTime float64 `json:",omitempty"`
	// Preparation names the pipeline that the run came from, and not boldbox, unless the run was raw.
	Preparation            connectome.Preparation
	Volumes, UsableVolumes int
	// Denoised is set if boldbox denoised the run, and did not find it so.
	Denoised bool `json:"DenoisedByBoldbox"`
	// DegreesOfFreedom are those that denoising left.
	DegreesOfFreedom          int     `json:",omitempty"`
	UsableMinutes             float64 `json:",omitempty"`
	MeanFramewiseDisplacement float64 `json:",omitempty"`
	// FramewiseDisplacement is in millimetres, and null where unknown.
	FramewiseDisplacement []*float32 `json:",omitempty"`
	Notes                 []string   `json:",omitempty"`
}

// Describe returns the side file for a series.
func Describe(scan *connectome.Scan) Prepared {
	p := Prepared{
		RepetitionTime: scan.RepetitionTime, Preparation: scan.Preparation, Volumes: scan.TimePoints,
		UsableMinutes: scan.Minutes, MeanFramewiseDisplacement: scan.MeanMotion, Notes: scan.Notes, DegreesOfFreedom: scan.Freedom, Denoised: scan.Denoised,
	}
	for t := range scan.TimePoints {
		for _, value := range scan.Values[t*scan.Regions:][:scan.Regions] {
			if !math.IsNaN(value) {
				p.UsableVolumes++
				break
			}
		}
	}
	for _, mm := range scan.Motion {
		var known *float32
		if !math.IsNaN(float64(mm)) {
			known = &mm
		}
		p.FramewiseDisplacement = append(p.FramewiseDisplacement, known)
	}
	return p
}

// History returns what the side file says, as a scan holds it.
func (p *Prepared) History() connectome.History {
	h := connectome.History{
		RepetitionTime: p.RepetitionTime, Minutes: p.UsableMinutes, MeanMotion: p.MeanFramewiseDisplacement,
		Preparation: p.Preparation, Notes: p.Notes, Freedom: p.DegreesOfFreedom, Denoised: p.Denoised,
	}
	for _, mm := range p.FramewiseDisplacement {
		if mm == nil {
			mm = new(float32(math.NaN()))
		}
		h.Motion = append(h.Motion, *mm)
	}
	return h
}

// prepared returns nil for a run that boldbox did not prepare.
func (r Run) prepared() (*Prepared, error) {
	stem, ours := strings.CutSuffix(r.base(), PreparedSuffix+".tsv")
	if !ours || r.Folder == nil {
		return nil, nil
	}
	file, err := r.Folder.Open(stem + PreparedSuffix + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("lacks its JSON side file, which says how it was prepared: copy that with it")
	}
	p := new(Prepared)
	if err == nil {
		defer file.Close()
		err = json.NewDecoder(io.LimitReader(file, maxSidecarBytes)).Decode(p)
	}
	if err == nil {
		p.Preparation, err = connectome.NewPreparation(p.Preparation.Pipeline, p.Preparation.Strategy)
	}
	if err != nil {
		return nil, fmt.Errorf("its JSON side file cannot be read: %s", Cause(err))
	}
	return p, nil
}

// restore gives a series the history that it had when it was written.
func (p *Prepared) restore(scan *connectome.Scan, partial bool) error {
	if scan.TimePoints != p.Volumes {
		return fmt.Errorf("has %d volumes, but its JSON side file says %d: prepare it again", scan.TimePoints, p.Volumes)
	}
	if scan.History = p.History(); partial {
		return nil
	}
	return denoise.CheckTotal(scan.History) // it may have been prepared as part of a longer visit
}

// Part reads one of a visit's several runs, which need not be long enough by itself.
func (r *Reader) Part(ctx context.Context, run Run) Scans {
	return func(yield func(*connectome.Scan, error) bool) {
		r.partial, run.More = true, nil
		defer func() { r.partial = false }()
		r.Scans(ctx, run)(yield)
	}
}
