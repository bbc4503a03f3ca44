package trainer

import (
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
)

// The people needed in each group for a verdict, and for a calibration.
const fewestToTell, fewestToCalibrate = 10, 15

const calibrationFolds = 10

// A Verdict says whether a pack works on a cohort.
type Verdict int

// The verdicts.
const (
	TooSmall Verdict = iota // the cohort cannot tell
	Seen                    // it looks like the pack's training set, or shares many people with it
	Fails                   // the pack is not shown to beat chance, and falls short of its record
	Weaker                  // it beats chance, and falls short of its record
	Leans                   // it ranks people well, but puts too many in one group
	Works
)

// A Validation is a finished pack's results on a labelled cohort.
type Validation struct {
	Pack   *modelpack.Pack
	Cohort *cohort.Cohort
	// Evaluation has the probability and the call that the pack gives each scan.
	Evaluation *Evaluation
	Verdict    Verdict
	// Public, if the caller sets it, leaves the cohort and the record of a calibrated copy unblurred.
	Public bool

	fair     *cohort.Cohort   // the members whose sites do not tell their group
	record   modelpack.Record // on those
	overlaps []string         // the signs that the pack was trained on these people
}

// Validate tests a pack on a cohort that was loaded with it as [cohort.Options.Pack].
func Validate(pack *modelpack.Pack, c *cohort.Cohort) *Validation {
	e := Predict(pack, c)
	matched, _ := comparableSubjects(subjectsOf(c.Members))
	v := &Validation{Pack: pack, Cohort: c, Evaluation: e, fair: c.With(split.Pick(c.Members, matched)), record: e.Comparable().Record()}
	v.overlaps = signsOfOverlap(pack, c, networkAUC(v.fair.Members))
	short := v.record.AUCInterval[1] < pack.TrainingRecord().AUC
	switch {
	case v.smallerGroup() < fewestToTell:
		v.Verdict = TooSmall
	case len(v.overlaps) > 0:
		v.Verdict = Seen
	case v.record.BeatsChance() && short:
		v.Verdict = Weaker
	case v.record.BeatsChance() && v.leans():
		v.Verdict = Leans
	case v.record.BeatsChance():
		v.Verdict = Works
	case short || v.record.AUCInterval[1] < leastUsefulAUC:
		v.Verdict = Fails
	}
	return v
}

// Predict returns the probability and the call that a pack gives each member that it has scored.
func Predict(pack *modelpack.Pack, c *cohort.Cohort) *Evaluation {
	return &Evaluation{Method: "a finished pack", Predictions: predict(pack.Calibration, c.Members)}
}

// leastUsefulAUC lets a large cohort fail a pack whose own record is poor.
const leastUsefulAUC = 0.65

func predict(calibration modelpack.Calibration, members []cohort.Member) (predictions []Prediction) {
	for _, member := range members {
		probability := calibration.Probability(member.Score.Margin)
		predictions = append(predictions, Prediction{Subject: member.Subject, Probability: probability, Call: calibration.Call(probability)})
	}
	return predictions
}

// networkAUC is that of the margins, which is the same under any calibration that is not flat.
func networkAUC(members []cohort.Member) metrics.Estimate {
	return Summarise(predict(modelpack.Calibration{Slope: 1}, members)).AUC
}

func (v *Validation) leans() bool {
	return math.Abs(v.record.Sensitivity-v.record.Specificity) > 0.35
}

func (v *Validation) smallerGroup() int {
	who := Describe(v.fair)
	return min(who.Cases, who.Subjects-who.Cases)
}

// AddSaliency works out which regions the pack relied on.
func (v *Validation) AddSaliency() {
	features := kernel.NewMatrix(len(v.Cohort.Members), connectome.Edges(len(v.Cohort.Atlas.Regions)), nil)
	for i, member := range v.Cohort.Members {
		copy(features.Row(i), member.Score.Features)
	}
	v.Evaluation.Saliency = saliency(v.Pack.Network, unlabelled(features))
	v.Evaluation.Procedure.Saliency = GradientSaliency
	kernel.Scale(v.Evaluation.Saliency, 1/float32(features.Rows))
}

// Calibrated returns a copy of the pack that is calibrated for the cohort and
// carries its record there. The copy still needs a serial and a signature.
func (v *Validation) Calibrated(seed uint64) (*modelpack.Pack, error) {
	if fewest := v.smallerGroup(); fewest < fewestToCalibrate {
		return nil, fmt.Errorf("the cohort is too small to calibrate on: that takes %d people in each group, and one has %d to compare", fewestToCalibrate, fewest)
	}
	if v.Verdict == Seen {
		return nil, fmt.Errorf("the cohort looks like the pack's own training set, so its record would be false: %s", v.overlaps[0])
	}
	members := v.fair.Members
	plan, err := split.Stratified(members, calibrationFolds, seed)
	if err != nil {
		return nil, err
	}
	var crossFitted []Prediction
	for _, fold := range plan.Folds {
		crossFitted = append(crossFitted, predict(calibrateOn(split.Pick(members, fold.Train)), split.Pick(members, fold.Test))...)
	}
	// No calibration changes the order of the scans, but a different one for each fold would.
	s := metrics.Summarise(Outcomes(crossFitted))
	s.AUC = networkAUC(members)
	method := fmt.Sprintf("validation on another cohort, with the calibration cross-fitted in %d folds", calibrationFolds)
	if len(members) < len(v.Cohort.Members) {
		method += ", on equally many of each group from each site"
	}
	pack, noise := *v.Pack, blur.For(members)
	if v.Public {
		noise = nil
	}
	pack.Calibration, pack.Record = calibrateOn(members), noise.Record(newRecord(method, s, CountCalls(crossFitted)))
	pack.Validation = &modelpack.Validation{Cohort: describeBlurred(v.fair, noise), Preparation: v.Cohort.Preparation, Differences: commonDifferences(members), TrainingRecord: v.Pack.TrainingRecord()}
	return &pack, nil
}

// commonDifferences returns the ways in which a quarter of the members or more differ from the training scans.
func commonDifferences(members []cohort.Member) (common profile.Differences) {
	for d := profile.GlobalSignalRemoved; d < profile.Weak; d <<= 1 {
		count := 0
		for _, member := range members {
			if member.Score.Differences&d != 0 {
				count++
			}
		}
		if 4*count >= len(members) {
			common |= d
		}
	}
	return common
}

func calibrateOn(members []cohort.Member) modelpack.Calibration {
	margins, targets := make([]float64, len(members)), make([]float64, len(members))
	for i, member := range members {
		margins[i], targets[i] = member.Score.Margin, indicator(member.Case)
	}
	return Calibrate(margins, targets)
}

// Headline puts the verdict in a line.
func (v *Validation) Headline() string {
	return [...]string{
		TooSmall: "This cohort is too small to tell whether the pack works",
		Seen:     "This cohort looks like the pack's own training set, or overlaps it",
		Fails:    "The pack does not work on this cohort",
		Weaker:   "The pack beats chance on this cohort, but falls short of its record",
		Leans:    "The pack beats chance on this cohort, but leans to one group",
		Works:    "The pack beats chance on this cohort",
	}[v.Verdict]
}

// Gist gives the figures behind the verdict.
func (v *Validation) Gist() string {
	who := Describe(v.fair)
	return fmt.Sprintf("On %s (%s) the AUC is %s. Chance is 0.5, and the pack's training record is %s.", wording.Count(who.Subjects, "subject"),
		wording.Groups(v.Pack.Target, who.Cases, who.Subjects-who.Cases), wording.AUC(v.record), wording.Fraction(v.Pack.TrainingRecord().AUC))
}

// Cautions are what a reader must know besides the verdict. They name no subject.
func (v *Validation) Cautions() (cautions []string) {
	add := func(format string, args ...any) { cautions = append(cautions, fmt.Sprintf(format, args...)) }
	if v.Verdict == TooSmall {
		add("A verdict takes at least %d people in each group, and about 50 in each give an AUC to within 0.1.", fewestToTell)
	}
	for _, sign := range v.overlaps {
		add("A sign that the pack was trained on these people: %s.", sign)
	}
	if len(v.overlaps) > 0 {
		add("Figures on people whom a pack was trained on say nothing of new people. Validate on others.")
	} else if shared, _ := sharedSites(v.Pack.Cohort, Describe(v.Cohort)); shared > 0 {
		add("The pack was trained at %s of this cohort. Make sure that none of these people were in its training set.", wording.Count(shared, "site"))
	} else if v.Verdict >= Weaker && v.record.AUC > v.Pack.TrainingRecord().AUCInterval[1]+easierCohort {
		add("The AUC is above the pack's record. That may be luck, but make sure that none of these people were in its training set.")
	}
	if r := v.record; v.Verdict >= Weaker && v.leans() {
		add("Its results lean to one group here: sensitivity is %s%% and specificity %s%%. A copy that is calibrated for this cohort would even that out.",
			wording.Percent(r.Sensitivity), wording.Percent(r.Specificity))
	}
	if refused := v.Cohort.Refused; refused > 0 {
		add("Refused scans are in no figure: %d of %d.", refused, refused+len(v.Cohort.Members))
	}
	if !v.Pack.Record.BeatsChance() {
		add("By its own record the pack is not shown to beat chance, so it calls every scan inconclusive.")
	}
	if v.Pack.Validation != nil {
		add("The pack has been calibrated on a validation cohort. If this is the same one, all figures but the AUC are flattered.")
	}
	return slices.DeleteFunc(append(cautions, SiteWarning(v.Cohort, v.Evaluation)), func(text string) bool { return text == "" })
}
