package appliance

import (
	"context"
	"errors"
	"slices"

	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
)

var errNotEnrolled = errors.New("this device is not enrolled in a federation: to have these scans scored instead, rename their folder")

// findScans returns a volume's scans, but not those in its training or validation folder.
func (j *job) findScans(volume *stick.Volume) []source.Run {
	top := volume.FS()
	forTraining := training.Find(top)
	j.trainingFolders, j.toValidate[volume] = append(j.trainingFolders, forTraining...), training.FindValidation(top)
	folders := slices.Concat(forTraining, j.toValidate[volume])
	held := func(name string) bool {
		return slices.ContainsFunc(folders, func(folder *training.Folder) bool { return folder.Holds(name) })
	}
	inputs, _ := source.FindExcept(top, held)
	// What remains of those folders is any part that could not be searched.
	return slices.DeleteFunc(inputs, func(input source.Run) bool { return held(input.Name) })
}

// startTraining hands the stick's training folders to the host, which keeps one until ctx ends.
func (j *job) startTraining(ctx context.Context) {
	for _, folder := range j.trainingFolders {
		cohort, err := display.Cohort{}, errNotEnrolled
		if j.Training != nil {
			cohort, err = j.Training.Load(ctx, folder, func(done, total int) {
				j.report(ctx, display.Progress{Step: stepReadingTraining, Done: done, Total: total})
			})
		}
		if err == nil {
			j.outcome.Cohort = cohort
			continue
		}
		j.Log.Print("training folder refused") // the cause may name a patient
		j.outcome.trainingErrs = append(j.outcome.trainingErrs, err)
	}
}

func trainingFault(err error) display.Fault {
	return display.Fault{
		Title:  "The training folder is not in use",
		Detail: err.Error() + ".",
		Action: "Nothing from it has been shared or scored. Put this right, and plug the stick in again.",
	}
}
