package connectome_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
)

func TestNumberedAtlas(t *testing.T) {
	for header, want := range map[string]string{
		"":            "1=Region 1, 2=Region 2",
		"#2001 #2002": "2001=Region 2001, 2002=Region 2002",
		"0 1":         "1=Region 1, 2=Region 2",
		"7 7":         "1=Region 1, 2=Region 2",
		"left right":  "1=left, 2=right",
		"a b c":       "1=Region 1, 2=Region 2",
	} {
		atlas := connectome.NumberedAtlas("two", 2, strings.Fields(header))
		a, b := atlas.Regions[0], atlas.Regions[1]
		if got := fmt.Sprintf("%d=%s, %d=%s", a.Label, a.Name, b.Label, b.Name); got != want || atlas.Validate() != nil {
			t.Errorf("header %q gives %s, want %s", header, got, want)
		}
	}
}
