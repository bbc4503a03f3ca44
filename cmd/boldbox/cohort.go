package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/labels"
)

// tableFlags say how to read a label table.
type tableFlags struct {
	Labels      string `placeholder:"TABLE" help:"The table of diagnoses: CSV, TSV or xlsx."`
	IDColumn    string `placeholder:"NAME" help:"Its column of subject ids, if that is uncertain."`
	LabelColumn string `placeholder:"NAME" help:"Its column of diagnoses, if that is uncertain."`
	groupFlags
	taskFlags
	KeepPoor bool `help:"Keep scans that a pack would refuse as too short, too empty, spiky or out of order, and vectors far larger than the rest."`
}

// groupFlags name the two groups, and say which cells mean each.
type groupFlags struct {
	Case         string   `placeholder:"NAME" help:"The group to tell from the controls, as the table writes it. The default is autism."`
	CaseValue    []string `placeholder:"VALUE" help:"The cells that mean a case, if they are not its name, such as 1."`
	Autism       []string `placeholder:"VALUE" help:"The same as --case-value."`
	Control      []string `placeholder:"VALUE" help:"The cells that mean control, such as 0. Beside --case, a word such as male also names that group."`
	ControlValue []string `placeholder:"VALUE" help:"The cells that mean control, where --control gives the group's name."`
}

type tissueFlags struct {
	Tissue string `placeholder:"DIR" help:"The folder of *label-{GM,WM,CSF}_probseg.nii.gz, if not the atlas's own. Scans from the scanner need these maps."`
}

// preparationFlags say how the scans were prepared.
type preparationFlags struct {
	Pipeline string `placeholder:"NAME" help:"The software that prepared the scans, if their paths do not tell."`
	Strategy string `placeholder:"NAME" help:"Its way of denoising them, likewise. For fMRIPrep's images, the way to denoise them: filt_noglobal (the default), filt_global, nofilt_noglobal, nofilt_global, 36p or scrubbing."`
}

func (f preparationFlags) preparation() (connectome.Preparation, error) {
	return connectome.NewPreparation(f.Pipeline, f.Strategy)
}

// table says how to read the label table. The target holds unless the flags name another.
func (f tableFlags) table(target modelpack.Target) (labels.Options, error) {
	return labels.Groups(f.groupFlags).Options(labels.Options{IDColumn: f.IDColumn, LabelColumn: f.LabelColumn, Target: target})
}

// load reads a cohort, and tells the user what was left out.
func (f tableFlags) load(ctx context.Context, scans string, o cohort.Options) (*cohort.Cohort, error) {
	var expected modelpack.Target
	if o.Pack != nil {
		expected = o.Pack.Target
	}
	var err error
	if o.Table, err = f.table(expected); err != nil {
		return nil, err
	}
	switch named := o.Table.Target; {
	case strings.EqualFold(named.String(), expected.String()):
	case o.Pack != nil:
		return nil, fmt.Errorf("the pack is for %s, and these cases are %s: if that is the same group, give --case %[1]q and --case-value %[2]q", expected, named)
	case f.Case == "":
		notify("the cases are named %s, as in the table: if that means autism, add --case autism", named)
	}
	bar := startProgress("Reading scans")
	o.Labels, o.KeepPoor, o.AnyTask, o.Progress = f.Labels, f.KeepPoor, f.AnyTask, bar.count
	c, err := cohort.Load(ctx, scans, o)
	bar.finish()
	if err != nil {
		return nil, err
	}
	for _, note := range c.Notes {
		notify("%s", printable(note.Text))
	}
	if c.Method == connectome.Given && o.Pack == nil {
		notify("these vectors were made elsewhere: whatever was fitted to make them was fitted outside the folds")
	}
	who := trainer.Describe(c)
	notify("%d scans of %d subjects (%s) on the %s atlas", len(c.Members), who.Subjects, wording.Groups(c.Target, who.Cases, who.Subjects-who.Cases), c.Atlas.Name)
	return c, nil
}

// modelFlags choose a cohort and what to fit to it.
type modelFlags struct {
	Scans string `arg:"" help:"A folder of scans, or a table of feature vectors."`
	tableFlags
	preparationFlags

	Model    string `default:"compact" help:"compact, qcnn, qcnn-pruned or rowcnn; or a baseline, which cannot be packed: ridge, svm, knn or forest."`
	Features string `placeholder:"METHOD" help:"tangent, ledoit-wolf or pearson. Each model has its own default."`
	Atlas    string `placeholder:"NAME|IMAGE" help:"The scans' atlas, if their names do not tell."`
	tissueFlags
	Seed   uint64  `default:"1" help:"The same seed gives the same model."`
	Epochs uint16  `placeholder:"N" help:"The epochs to train a network for."`
	Rate   float64 `placeholder:"R" help:"A network's learning rate."`
}

func (f modelFlags) options() (trainer.Options, error) {
	model, err := trainer.FindModel(f.Model)
	if err == nil && !(f.Rate >= 0) {
		err = fmt.Errorf("--rate is %v, and must be positive", f.Rate)
	}
	return trainer.Options{Model: model, Seed: f.Seed, Epochs: int(f.Epochs), Rate: f.Rate}, err
}

func (f modelFlags) cohort(ctx context.Context, model trainer.Model) (*cohort.Cohort, error) {
	method := cmp.Or(connectome.Method(strings.ToLower(f.Features)), model.Features)
	if !slices.Contains(connectome.Methods(), method) {
		return nil, fmt.Errorf("there are no %q features: choose from %q", f.Features, connectome.Methods())
	}
	prepared, err := f.preparation()
	if err != nil {
		return nil, err
	}
	c, err := f.load(ctx, f.Scans, cohort.Options{Atlas: f.Atlas, Tissue: f.Tissue, Method: method, Preparation: prepared})
	if err == nil && f.Features != "" && c.Method == connectome.Given {
		return nil, fmt.Errorf("%s holds finished feature vectors, so --features cannot apply", f.Scans)
	}
	return c, err
}
