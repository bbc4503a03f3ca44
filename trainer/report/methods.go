package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

// Methods are the parts of a paper's methods paragraph. Each is whole sentences, or empty.
type Methods struct {
	Cohort, Preparation, Features, Model, Arithmetic, Testing, Calibration, Intervals, Permutation, Software string
}

func (m Methods) parts() []string {
	return []string{m.Cohort, m.Preparation, m.Features, m.Model, m.Arithmetic, m.Testing, m.Calibration, m.Intervals, m.Permutation, m.Software}
}

// MethodsHTML sets one paragraph for one or more evaluations, with its references. What they share is said once.
func MethodsHTML(all ...Methods) template.HTML {
	var said, sources []string
	for i := range (Methods{}).parts() {
		for _, m := range all {
			for sentence := range strings.SplitAfterSeq(m.parts()[i], ". ") {
				if sentence = strings.TrimSpace(sentence); sentence != "" && !slices.Contains(said, sentence) {
					said = append(said, sentence)
				}
			}
		}
	}
	text := wording.Printable(strings.Join(said, " "))
	for _, r := range references {
		if strings.Contains(text, r.citation) {
			sources = append(sources, r.source)
		}
	}
	var page strings.Builder
	_ = templates.ExecuteTemplate(&page, "methods.html", map[string]any{"Text": text, "References": sources}) // it only prints strings
	return template.HTML(page.String())
}

const intervals = "The 95% confidence intervals count people and not scans. Those of proportions are Wilson intervals (Wilson, 1927), and that of balanced accuracy combines the two groups’. " +
	"That of the area under the ROC curve (AUC) is the wider of a bootstrap interval and a score interval (Hanley and McNeil, 1982)"

// Methods describes what was run.
func (r Report) Methods() Methods {
	c, e := r.Cohort, r.Evaluation
	m := Methods{
		Cohort: cohortSentence(c.Target, trainer.Describe(c), len(c.Members)), Preparation: preparationSentence(c.Preparation, c.Atlas), Intervals: intervals + ".",
	}
	if c.Refused > 0 {
		m.Cohort += fmt.Sprintf(" Scans refused as unreadable or unsound (%d) are not counted.", c.Refused)
	}
	if v := r.validation; v != nil {
		m.Features, m.Model, m.Software = featuresSentence(v.Pack.Recipe.Method), packSentence(v.Pack), software("")
		m.Testing = "The model and its calibration were applied to this cohort unchanged, and a scan was assigned to the " + r.cases() + " group above a probability of 0.5."
		if v.Verdict == trainer.Seen {
			m.Testing += " The cohort showed signs of overlap with the model’s training set, so this was not an independent test."
		}
		return m
	}
	m.Features, m.Software = featuresSentence(c.Method), software(fmt.Sprintf(", with the random seed %d", r.Seed))
	m.Model, m.Arithmetic, m.Calibration = cmp.Or(e.Procedure.Model, "The model was "+r.Model+"."), e.Procedure.Arithmetic, e.Procedure.Calibration
	m.Testing = fmt.Sprintf("Performance was measured on %s that their model had not seen (%s). A person’s scans were never split between training and testing, and all fitting and tuning was done inside the training fold. "+
		"A scan was assigned to the %s group above a probability of 0.5.", wording.Count(len(e.Predictions), "scan"), e.Method, r.cases())
	if len(e.Folds) > 1 {
		m.Intervals = intervals + ", extended to 0.5 unless the AUC differed from chance at twice the variance."
	}
	if t := e.Permutation; t != nil {
		m.Permutation = fmt.Sprintf("In a permutation test (Ojala and Garriga, 2010), the model was tuned, fitted and tested again on N = %d shuffles of the diagnoses, which were exchanged between whole people of the same site and fold. "+
			"With k = %d shuffles reaching the observed AUC, (1 + k)/(1 + N) gave %s (Phipson and Smyth, 2010).", len(t.Shuffled), t.AsGood(), pValue(t))
	}
	return m
}

func (f Federation) methods() Methods {
	p := f.Pack
	if v := f.Validation; v != nil {
		m := Report{Model: p.Model, Cohort: v.Cohort, Evaluation: v.Evaluation, validation: v}.Methods()
		m.Testing += " Each site scored its own scans, and only counts that were summed by secure aggregation left the sites."
		return m
	}
	m := Methods{
		Cohort: cohortSentence(p.Target, p.Cohort, 0), Preparation: preparationSentence(p.Preparation, p.Atlas), Features: featuresSentence(p.Recipe.Method),
		Model: fmt.Sprintf("The %s network, with %d parameters of 8 bits (boldbox pack %s), was trained by federated learning with secure aggregation, so that only sums over the sites were disclosed.",
			p.Model, p.Network.Parameters(), p.ID()),
		Testing:     fmt.Sprintf("Its performance was measured by this method: %s.", p.Record.Method),
		Calibration: "Outputs were turned into probabilities by Platt scaling (Platt, 1999).", Intervals: intervals + ".", Software: software(""),
	}
	if f.Privacy != "" {
		m.Model += " The privacy budget was " + f.Privacy + "."
	}
	return m
}

func software(seed string) string {
	return "The analysis used boldbox (version " + version.String() + ")" + seed + "."
}

// cohortSentence leaves out the scans if their number is zero, for unknown.
func cohortSentence(target modelpack.Target, who modelpack.Cohort, scans int) string {
	text, noun := "The cohort comprised ", "participant"
	if who.Simulated {
		noun = "SIMULATED participant"
	}
	if scans > 0 {
		text += wording.Count(scans, "scan") + " of "
	}
	if who.Approximate {
		text += "about "
	}
	details := wording.Groups(target, who.Cases, who.Subjects-who.Cases)
	if who.Female+who.Male > 0 {
		details += fmt.Sprintf("; %d female, %d male", who.Female, who.Male)
	}
	if who.Ages.Max > 0 {
		details += fmt.Sprintf("; aged %v years", who.Ages)
	}
	text += fmt.Sprintf("%s (%s)", wording.Count(who.Subjects, noun), details)
	if len(who.Sites) > 0 && !who.Approximate { // a blurred cohort does not list its small sites
		text += " from " + wording.Count(len(who.Sites), "site")
	}
	return text + "."
}

var (
	pipelineNames  = map[string]string{"cpac": "C-PAC (Craddock et al., 2013)", "fmriprep": "fMRIPrep (Esteban et al., 2019)"}
	atlasCitations = map[string]string{"cc200": " (Craddock et al., 2012)", "cc400": " (Craddock et al., 2012)", "aal": " (Tzourio-Mazoyer et al., 2002)"}
)

func preparationSentence(p connectome.Preparation, atlas *connectome.Atlas) string {
	text := "The preprocessing pipeline was " + cmp.Or(pipelineNames[p.Pipeline], p.Pipeline, "not recorded")
	if p.Strategy != "" {
		text += ", and the denoising strategy was " + p.Strategy
	}
	return fmt.Sprintf("%s. The brain was divided into the %d regions of the %s atlas%s.", text, len(atlas.Regions), atlas.Name, atlasCitations[strings.ToLower(atlas.Name)])
}

func featuresSentence(method connectome.Method) string {
	return map[connectome.Method]string{
		connectome.Pearson:    "The Pearson features were the Pearson correlations of each pair of regions.",
		connectome.Tangent:    "The tangent features were the regions’ correlation matrices, shrunk towards the identity and projected into the tangent space at the training scans’ mean (Varoquaux et al., 2010).",
		connectome.LedoitWolf: "The Ledoit-Wolf features were the regions’ shrunk covariance matrices (Ledoit and Wolf, 2004), projected into the tangent space at the training scans’ geometric mean (Varoquaux et al., 2010).",
		connectome.Given:      "The given features were vectors made beforehand, so anything fitted to make them was fitted outside this analysis.",
	}[method]
}

func packSentence(p *modelpack.Pack) string {
	trainedOn := wording.Count(p.Cohort.Subjects, "participant")
	if p.Cohort.Simulated {
		trainedOn = wording.Count(p.Cohort.Subjects, "SIMULATED participant")
	}
	if p.Cohort.Approximate {
		trainedOn = "about " + trainedOn
	}
	return fmt.Sprintf("The model was a finished %s network with %d parameters of 8 bits (boldbox pack %s), trained on %s and calibrated by Platt scaling (Platt, 1999).",
		p.Model, p.Network.Parameters(), p.ID(), trainedOn)
}
