package wording

import (
	"strings"
	"testing"

	"github.com/boldbox/boldbox/modelpack"
)

func TestSexAndAgeAccountForEverySubject(t *testing.T) {
	for want, cohort := range map[string]modelpack.Cohort{
		"":                               {Subjects: 5},
		"2 female, 3 male; aged 7 to 9":  {Subjects: 5, Female: 2, Male: 3, Ages: modelpack.Range{Min: 7, Max: 9}},
		"0 female, 3 male, 2 not stated": {Subjects: 5, Male: 3},
		"aged 7":                         {Subjects: 5, Ages: modelpack.Range{Min: 7, Max: 7}},
	} {
		if got := strings.Join(sexAndAge(cohort), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
