package modelpack_test

import (
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
)

func TestRecordHoldsOnlyWhereItWasEarned(t *testing.T) {
	type prepared = connectome.Preparation
	cpac, fmriprep := prepared{Pipeline: "cpac", Strategy: "filt_noglobal"}, prepared{Pipeline: "fmriprep", Strategy: "filt_noglobal"}
	raw := prepared{Pipeline: "boldbox", Strategy: "filt_noglobal"}
	for name, c := range map[string]struct {
		trained, scan prepared
		later         *modelpack.Validation
		shown         profile.Differences
		want          string
	}{
		"the same":                 {trained: cpac, scan: cpac, want: "true"},
		"an unknown scan":          {trained: cpac},
		"an unknown pack":          {scan: fmriprep},
		"an unknown strategy":      {trained: cpac, scan: prepared{Pipeline: "cpac"}},
		"another pipeline":         {trained: cpac, scan: fmriprep, want: "false"},
		"another strategy":         {trained: cpac, scan: prepared{Strategy: "filt_global"}, want: "false"},
		"raw, and an unknown pack": {scan: raw, want: "false"},
		"raw, as in training":      {trained: raw, scan: raw, want: "true"},
		"the data differ":          {trained: cpac, scan: cpac, shown: profile.GlobalSignalRemoved, want: "false"},
		"only noisy":               {trained: cpac, scan: cpac, shown: profile.Weak, want: "true"},
		"validated since":          {trained: cpac, scan: fmriprep, later: &modelpack.Validation{Preparation: fmriprep}, shown: profile.Filtered, want: "true"},
		"validated on others":      {trained: cpac, scan: cpac, later: &modelpack.Validation{Preparation: fmriprep}, want: "false"},
		"validated on such data":   {trained: cpac, later: &modelpack.Validation{Differences: profile.Filtered}, shown: profile.Filtered},
		"validated on other data":  {trained: cpac, later: &modelpack.Validation{}, shown: profile.Filtered, want: "false"},
	} {
		pack := modelpack.Pack{Preparation: c.trained, Validation: c.later}
		if got := pack.Validity(c.scan, c.shown).String(); got != c.want {
			t.Errorf("%s: validated is %q, want %q", name, got, c.want)
		}
	}
}
