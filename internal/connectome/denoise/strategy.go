package denoise

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Strategy is one way of denoising.
type Strategy struct {
	// Name is what a pack records.
	Name string

	global, filter, derivatives, scrub bool
}

// The first four are C-PAC's, under their names in ABIDE.
var strategies = []Strategy{
	{Name: "filt_noglobal", filter: true},
	{Name: "filt_global", filter: true, global: true},
	{Name: "nofilt_noglobal"},
	{Name: "nofilt_global", global: true},
	{Name: "36p", filter: true, global: true, derivatives: true},
	{Name: "scrubbing", filter: true, scrub: true},
}

// Named returns the strategy of that name. If there is none, it returns the default and false.
func Named(name string) (Strategy, bool) {
	if name == "36parameter" { // C-PAC's spelling
		name = "36p"
	}
	i := slices.IndexFunc(strategies, func(s Strategy) bool { return s.Name == name })
	return strategies[max(i, 0)], i >= 0
}

// Names lists the strategies, the default first.
func Names() (names []string) {
	for _, s := range strategies {
		names = append(names, s.Name)
	}
	return names
}

const (
	noiseComponents = 5
	// Scrubbing leaves out volumes that moved further than this, and then any shorter stretch between them.
	scrubMillimetres, shortestStretch = 0.5, 5
)

// regressors returns the strategy's nuisance signals, without the trends.
func (s Strategy) regressors(c *Confounds) (columns [][]float64, err error) {
	switch {
	case !c.HasMotion():
		return nil, errors.New("the six motion parameters")
	case s.global && c.Global == nil:
		return nil, errors.New("the global signal")
	case s.derivatives && (c.White == nil || c.CSF == nil):
		return nil, errors.New("the mean signals of white matter and CSF")
	case !s.derivatives && len(c.Components) == 0:
		return nil, errors.New("the aCompCor components of white matter and CSF together, which the table's JSON file names")
	}
	if s.derivatives {
		for _, x := range append(c.Motion[:], c.White, c.CSF, c.Global) {
			change := differences(x)
			columns = append(columns, x, change, squares(x), squares(change))
		}
		return columns, nil
	}
	for _, x := range c.Motion {
		earlier := append([]float64{0}, x[:len(x)-1]...)
		columns = append(columns, x, earlier, squares(x), squares(earlier))
	}
	columns = append(columns, c.Components[:min(noiseComponents, len(c.Components))]...)
	if s.global {
		columns = append(columns, c.Global)
	}
	return columns, nil
}

// design returns all that is regressed out, at the kept volumes.
func (s Strategy) design(c *Confounds, kept []int) ([][]float64, error) {
	columns, err := s.regressors(c)
	if err != nil {
		return nil, fmt.Errorf("it cannot be denoised by %s: its confounds lack %w", s.Name, err)
	}
	design := trends(kept)
	for _, column := range columns {
		picked := make([]float64, len(kept))
		for i, t := range kept {
			if picked[i] = column[t]; !(math.Abs(column[t]) < 1e100) {
				return nil, fmt.Errorf("it cannot be denoised: a confound has no usable value at volume %d", t+1)
			}
		}
		design = append(design, picked)
	}
	return design, nil
}

// trends returns a constant, a line and a parabola at those volumes.
func trends(volumes []int) [][]float64 {
	constant, line := make([]float64, len(volumes)), make([]float64, len(volumes))
	for i, t := range volumes {
		constant[i], line[i] = 1, float64(t)
	}
	return [][]float64{constant, line, squares(line)}
}

// differences gives the first volume the second's change, as nilearn does.
func differences(x []float64) []float64 {
	change := make([]float64, len(x))
	for t := 1; t < len(x); t++ {
		change[t] = x[t] - x[t-1]
	}
	if len(x) > 1 {
		change[0] = change[1]
	}
	return change
}

func squares(x []float64) []float64 {
	squared := make([]float64, len(x))
	for t, v := range x {
		squared[t] = v * v
	}
	return squared
}

// scrubbed marks the volumes that scrubbing leaves out.
func scrubbed(c *Confounds, volumes int) []bool {
	out, moved := make([]bool, volumes), c.FramewiseDisplacement()
	start := 0
	for t := range volumes + 1 {
		if t < volumes {
			if out[t] = marked(c.Outliers, t) || moved != nil && moved[t] > scrubMillimetres; !out[t] {
				continue
			}
		}
		for i := start; i < t && t-start < shortestStretch; i++ {
			out[i] = true
		}
		start = t + 1
	}
	return out
}
