package appliance

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/printout"
	"github.com/boldbox/boldbox/internal/appliance/results"
	"github.com/boldbox/boldbox/trainer"
)

// validate tests each pack that a volume's validation folder fits, and saves a report for each.
func (j *job) validate(ctx context.Context, volume *stick.Volume) {
	for _, folder := range j.toValidate[volume] {
		var refusal error
		var misfits []display.Notice
		packs := j.Store.Packs()
		for _, pack := range packs {
			v, err := folder.Validate(ctx, pack, func(done, total int) {
				j.report(ctx, display.Progress{Step: "Validating " + pack.Name, Done: done, Total: total})
			})
			if ctx.Err() != nil {
				return
			}
			if err == nil {
				j.saveValidation(volume, v)
				continue
			}
			refusal = cmp.Or(refusal, err)
			misfits = append(misfits, display.Notice{Title: pack.Name + " was not validated", Detail: err.Error()})
		}
		if len(misfits) == len(packs) {
			j.Log.Print("validation folder refused") // the cause may name a patient
			refusal = cmp.Or(refusal, errors.New("the device has no pack"))
			j.failValidation("The validation folder could not be used", refusal.Error())
			if len(slices.CompactFunc(slices.Clone(misfits), func(a, b display.Notice) bool { return a.Detail == b.Detail })) <= 1 {
				continue
			}
		}
		j.outcome.taskNotices = append(j.outcome.taskNotices, misfits...)
	}
}

func (j *job) saveValidation(volume *stick.Volume, v *trainer.Validation) {
	o, health := &j.outcome, display.Failing
	if v.Verdict == trainer.Works {
		health = display.Healthy
	}
	o.taskNotices = append(o.taskNotices, display.Notice{Health: health, Title: v.Headline(), Detail: "Pack " + v.Pack.Name + ". " + v.Gist()})
	var name string
	pdf, err := printout.Validation(j.Site, v)
	if err == nil {
		name, err = results.SaveValidation(volume, pdf)
	}
	j.Log.Printf("pack %s tested on a validation folder, saved %t", v.Pack.ID(), err == nil)
	if err != nil {
		j.failValidation("The validation report was not saved", results.WhyNotSaved(err))
		return
	}
	saved := display.Notice{Health: display.Healthy, Title: "The report is on the stick: " + name}
	if cautions := v.Cautions(); len(cautions) > 0 {
		saved.Detail = cautions[0]
	}
	o.taskNotices = append(o.taskNotices, saved)
}

func (j *job) failValidation(title, cause string) {
	o := &j.outcome
	o.taskNotices = append(o.taskNotices, display.Notice{Health: display.Failing, Title: title, Detail: cause})
	o.taskErr = errors.Join(o.taskErr, errors.New(title))
}
