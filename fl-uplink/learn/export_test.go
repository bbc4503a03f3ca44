package learn

import "github.com/boldbox/boldbox/internal/trainer/blur"

// Unblur turns the site's noise off.
func (s *Site) Unblur() { s.secret = func() *blur.Noise { return nil } }
