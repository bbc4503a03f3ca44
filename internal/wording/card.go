package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack"
)

// A Fact is a line of a two-column list. Without a label, it continues the one before.
type Fact struct{ Label, Value string }

// Facts gives several lines one label.
func Facts(label string, values ...string) (facts []Fact) {
	for _, value := range values {
		facts, label = append(facts, Fact{label, value}), ""
	}
	return facts
}

var reads = [...]string{
	modelpack.Vectors: "feature vectors only",
	modelpack.Series:  "region series; no images or DICOM, as it has no atlas image",
	modelpack.Images:  "images in MNI space and region series; no DICOM, as it has no tissue maps",
	modelpack.Exports: "DICOM, images and region series",
}

// Card says what a pack is, whom it was trained on, and how well it does.
func Card(p *modelpack.Pack) (facts []Fact) {
	add := func(label string, values ...string) { facts = append(facts, Facts(label, values...)...) }
	add("Pack", fmt.Sprintf("%s (id %s, serial %d, format %d)", p.Name, p.ID(), p.Serial, p.Format()))
	add("Signed with", "key "+signed.KeyID(p.Signer()))
	add("Network", fmt.Sprintf("%s, %d int8 parameters", p.Model, p.Network.Parameters()))
	if pruned := p.Network.Pruned(); pruned > 0 {
		add("", fmt.Sprintf("%d of them are pruned to zero and skipped, which leaves %d", pruned, p.Network.Parameters()-pruned))
	}
	add("Groups", Question(p.Target))
	add("Atlas", fmt.Sprintf("%s, %d regions", p.Atlas.Name, len(p.Atlas.Regions)))
	add("Features", fmt.Sprintf("%s (recipe %s)", p.Recipe.Method.Describe(), p.Recipe.Fingerprint()))
	add("Reads", reads[p.Reads()])
	add("Trained on", Cohort(p.Target, p.Cohort)...)
	add("Preparation", TrainingScans(p))
	facts = append(facts, validation(p)...)
	r := p.Record
	add("Tested by", r.Method)
	add("Accuracy", accuracy(r), fmt.Sprintf("sensitivity %s%%, specificity %s%%", Percent(r.Sensitivity), Percent(r.Specificity)))
	add("AUC", AUC(r))
	add("Calibration", "error "+Fraction(r.CalibrationError)+"; "+Band(p.Calibration.Low, p.Calibration.High))
	if !r.BeatsChance() {
		add("Calls", Unproven, Capital(WhyUnproven(r))+".")
		return facts
	}
	var calls []string
	for _, call := range Calls {
		calls = append(calls, Capital(p.Target.Label(call))+": "+TrackRecord(p, call))
	}
	if !r.BeatsChance() {
		calls = []string{Unproven}
	}
	add("Calls", calls...)
	return facts
}

// validation says whom a validated pack's record is from, and what its record was before.
func validation(p *modelpack.Pack) []Fact {
	v := p.Validation
	if v == nil {
		return nil
	}
	return slices.Concat(
		Facts("Training record", v.TrainingRecord.Method, "accuracy "+accuracy(v.TrainingRecord), "AUC "+AUC(v.TrainingRecord)),
		Facts("Validated on", append(Cohort(p.Target, v.Cohort), Scans(v.Preparation, v.Cohort), "The calibration and the record below are for this cohort.")...))
}

func accuracy(r modelpack.Record) string {
	text := fmt.Sprintf("%s%% (95%% interval %s to %s)", Percent(r.Accuracy), Percent(r.AccuracyInterval[0]), Percent(r.AccuracyInterval[1]))
	if r.Balanced {
		return text + ", with both groups weighted equally"
	}
	return text + " in that cohort's mix of groups, or " + Percent(r.BalancedAccuracy()) + "% with both weighted equally"
}

// AUC words a record's AUC with its interval.
func AUC(r modelpack.Record) string {
	return fmt.Sprintf("%s (%s to %s)", Fraction(r.AUC), Fraction(r.AUCInterval[0]), Fraction(r.AUCInterval[1]))
}

// Cohort says who is in a cohort, in a few lines.
func Cohort(t modelpack.Target, c modelpack.Cohort) []string {
	noun := "subject"
	if c.Simulated {
		noun = "SIMULATED subject"
	}
	lines := append([]string{Count(c.Subjects, noun) + ": " + Groups(t, c.Cases, c.Subjects-c.Cases)}, sexAndAge(c)...)
	if c.TimePoints.Max > 0 {
		lines = append(lines, fmt.Sprintf("scans of %v time points", c.TimePoints))
	}
	if c.Approximate {
		lines[0] = "about " + lines[0]
	}
	var sites []string
	for _, site := range c.Sites {
		if site.Subjects > 0 { // a federation does not learn each site's number
			site.Name += fmt.Sprintf(" (%d)", site.Subjects)
		}
		sites = append(sites, site.Name)
	}
	for row := range slices.Chunk(sites, 6) {
		lines = append(lines, "at "+strings.Join(row, ", "))
	}
	if c.Approximate {
		lines = append(lines, "(counts and ranges are blurred, and small sites are not named)")
	}
	return lines
}

func sexAndAge(c modelpack.Cohort) (lines []string) {
	if known := c.Female + c.Male; known > 0 {
		lines = append(lines, fmt.Sprintf("%d female, %d male", c.Female, c.Male))
		if known < c.Subjects {
			lines[0] += fmt.Sprintf(", %d not stated", c.Subjects-known)
		}
	}
	if c.Ages.Max > 0 {
		lines = append(lines, "aged "+c.Ages.String())
	}
	return lines
}
