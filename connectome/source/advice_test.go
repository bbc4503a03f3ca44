package source

import (
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome/scanfile"
)

func TestAdviceForTheDeviceNamesNoFlag(t *testing.T) {
	for _, refusal := range []string{errNoTissue.Error(), "run-1 (" + scanfile.AtlasImageAdvice + ")"} {
		if got := WithoutFlags(refusal); strings.Contains(got, "--") || !strings.Contains(got, "ask the pack's maker") {
			t.Errorf("got %q", got)
		}
	}
}
