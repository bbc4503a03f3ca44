package wording

import (
	"testing"

	"github.com/boldbox/boldbox/modelpack"
)

func TestCautionsPutTheGravestFirst(t *testing.T) {
	for note, want := range map[string]string{
		"":                          "",
		"denoised by filt_noglobal": "",
		"denoised by 36p; 2 volumes left out; " + modelpack.NotValidatedNote: modelpack.NotValidatedNote + "; 2 volumes left out",
	} {
		if got := Cautions(note); got != want {
			t.Errorf("%q reads %q, want %q", note, got, want)
		}
	}
}
