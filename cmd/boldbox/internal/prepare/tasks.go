package prepare

import (
	"context"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/connectome/source"
)

// A task is one run to prepare.
type task struct {
	source.Run
	// part is set if its visit has other runs, so that it may be short.
	part bool
	// refusal, if set, says why it is not to be read.
	refusal error
	// stem is where its files go, without their extension.
	stem string
}

// plan takes the best form of each run, as scoring does.
func (d Dataset) plan(ctx context.Context, visits []source.Visit) (tasks []task, passed []source.PassedOver) {
	// In the output, a label and a session are all that tell one visit from another.
	firstOf := map[[2]string]string{}
	for _, visit := range visits {
		chosen, unread, err := visit.Choose(ctx, source.Preference{Atlas: d.Atlas, Preparation: d.Preparation})
		if key := [2]string{visit.Subject, visit.Session}; err == nil && visit.Subject != "" {
			if other, taken := firstOf[key]; taken {
				err = fmt.Errorf("would be taken for the same visit as %s: prepare each into a folder of its own", other)
			} else {
				firstOf[key] = chosen[0].Name
			}
		}
		if passed = append(passed, unread...); err != nil {
			tasks = append(tasks, task{Run: visit.Files[0], refusal: err})
			continue
		}
		for _, first := range chosen {
			for _, run := range slices.Concat([]source.Run{first}, first.More) {
				run.More = nil
				tasks = append(tasks, task{Run: run, part: len(first.More) > 0})
			}
		}
	}
	d.name(tasks)
	return tasks, passed
}
