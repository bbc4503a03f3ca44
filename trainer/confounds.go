package trainer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

// A Confound is the out-of-fold result of predicting the diagnosis without the scan.
type Confound struct {
	Name        string
	Predictions []Prediction
}

// A column is one input of a regression.
type column func(cohort.Member) float64

// An encoding makes a variable's columns from the training subjects. It makes
// none if the variable is absent or constant among them.
type encoding func(training []cohort.Member) []column

// Confounds predicts the diagnosis from site, age, sex and head motion, each
// alone and then all together, by a logistic regression inside each fold. It
// leaves out a variable that is absent or constant. The predictions are in the
// order of [Evaluate]'s.
func Confounds(c *cohort.Cohort, plan split.Plan) []Confound {
	var confounds []Confound
	var usable []encoding
	for _, variable := range []struct {
		name   string
		encode encoding
	}{
		{"Site", category(func(m cohort.Member) string { return m.Site })},
		{"Age", quantity(func(m cohort.Member) float64 { return m.Age })},
		{"Sex", category(func(m cohort.Member) string { return m.Sex })},
		{"Head motion", quantity(func(m cohort.Member) float64 { return m.Motion })},
	} {
		if len(variable.encode(c.Members)) > 0 {
			usable = append(usable, variable.encode)
			confounds = append(confounds, Confound{variable.name, predictFrom(c.Members, plan, variable.encode)})
		}
	}
	if len(usable) > 1 {
		confounds = append(confounds, Confound{"All together", predictFrom(c.Members, plan, usable...)})
	}
	return confounds
}

// category gives each level an indicator. A level that is missing, or new at
// test time, has none.
func category(level func(cohort.Member) string) encoding {
	return func(training []cohort.Member) []column {
		var columns []column
		seen := map[string]bool{"": true}
		for _, member := range training {
			if name := level(member); !seen[name] {
				seen[name] = true
				columns = append(columns, func(m cohort.Member) float64 { return indicator(level(m) == name) })
			}
		}
		if len(columns) < 2 {
			return nil
		}
		return columns
	}
}

// quantity standardises a number. One that is missing counts as the mean.
func quantity(value func(cohort.Member) float64) encoding {
	return func(training []cohort.Member) []column {
		var known []float64
		for _, member := range training {
			if v := value(member); !math.IsNaN(v) {
				known = append(known, v)
			}
		}
		if len(known) == 0 || slices.Min(known) == slices.Max(known) {
			return nil
		}
		mean, spread := stat.PopMeanStdDev(known, nil)
		return []column{func(m cohort.Member) float64 {
			if math.IsNaN(value(m)) {
				return 0
			}
			return (value(m) - mean) / spread
		}}
	}
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func predictFrom(members []cohort.Member, plan split.Plan, variables ...encoding) []Prediction {
	identity := modelpack.Calibration{Slope: 1, Low: inconclusiveLow, High: inconclusiveHigh}
	var predictions []Prediction
	for _, fold := range plan.Folds {
		training, tested := split.Pick(members, fold.Train), split.Pick(members, fold.Test)
		columns := []column{func(cohort.Member) float64 { return 1 }}
		for _, encode := range variables {
			columns = append(columns, encode(training)...)
		}
		rows, targets := tabulate(training, columns)
		weights := regress(rows, targets, equalGroups(targets))
		rows, _ = tabulate(tested, columns)
		for i, row := range rows {
			probability := identity.Probability(floats.Dot(weights, row))
			predictions = append(predictions, Prediction{tested[i].Subject, fold.Name, probability, identity.Call(probability)})
		}
	}
	return predictions
}

func tabulate(members []cohort.Member, columns []column) (rows [][]float64, targets []float64) {
	for _, member := range members {
		row := make([]float64, len(columns))
		for j, value := range columns {
			row[j] = value(member)
		}
		rows, targets = append(rows, row), append(targets, indicator(member.Case))
	}
	return rows, targets
}
