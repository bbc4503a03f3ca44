package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// A subgroup is a part of the predictions, measured.
type subgroup struct {
	name string
	metrics.Summary
}

// A division gives a prediction's subgroup, or no name if that is unknown.
// Subgroups are listed by rank and then by name.
type division func(trainer.Prediction) (name string, rank int)

func bySite(p trainer.Prediction) (string, int) { return p.Site, 0 }
func bySex(p trainer.Prediction) (string, int)  { return p.Sex, 0 }

func byAge(p trainer.Prediction) (string, int) {
	for i, below := range []float64{12, 18, 30, math.Inf(1)} {
		if p.Age < below {
			return []string{"under 12", "12 to 17", "18 to 29", "30 and over"}[i], i
		}
	}
	return "", 0
}

// byFold lists fold 10 after fold 9.
func byFold(p trainer.Prediction) (string, int) { return p.Fold, len(p.Fold) }

// divide returns nil unless there are at least two subgroups.
func divide(predictions []trainer.Prediction, by division) []subgroup {
	members, ranks := map[string][]trainer.Prediction{}, map[string]int{}
	for _, p := range predictions {
		name, rank := by(p)
		members[name], ranks[name] = append(members[name], p), rank
	}
	if len(members) < 2 {
		return nil
	}
	ranks[""] = math.MaxInt
	var subgroups []subgroup
	for _, name := range slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(cmp.Compare(ranks[a], ranks[b]), cmp.Compare(a, b)) }) {
		subgroups = append(subgroups, subgroup{cmp.Or(name, "not recorded"), trainer.Summarise(members[name])})
	}
	return subgroups
}

func (r Report) subgroupTable(title, head string, subgroups []subgroup) *table {
	if subgroups == nil {
		return nil
	}
	t := &table{Title: title, Head: slices.Concat([]string{head, "Scans", r.casesTitle()}, headlineNames)}
	for _, s := range subgroups {
		t.add(s.name, slices.Concat([]cell{count(s.Total()), count(s.TP + s.FN)}, headlines(s.Summary))...)
	}
	return t
}

// subgroupTables has nil for a table that would have a single row.
func (r Report) subgroupTables() []*table {
	all := r.Evaluation.Predictions
	folds := divide(all, byFold)
	foldTable := r.subgroupTable("By fold", "Fold", folds)
	sites := divide(all, bySite)
	siteTable := r.subgroupTable("By site", "Site", sites)
	if weakest := WeakestSite(all); weakest != nil {
		siteTable.Rows[slices.IndexFunc(sites, func(s subgroup) bool { return s.name == weakest.Name })].Mark = "weakest"
	}
	if foldTable != nil {
		if !slices.ContainsFunc(all, func(p trainer.Prediction) bool { return p.Fold != p.Site }) {
			foldTable, siteTable = siteTable, nil // the folds are the sites
		}
		foldTable.add("Mean (SD)", cell{}, cell{},
			spread(percent, folds, func(s subgroup) float64 { return s.BalancedAccuracy.Value }),
			spread(percent, folds, func(s subgroup) float64 { return s.Sensitivity.Value }),
			spread(percent, folds, func(s subgroup) float64 { return s.Specificity.Value }),
			spread(fraction, folds, func(s subgroup) float64 { return s.AUC.Value }))
	}
	return []*table{foldTable, siteTable, r.subgroupTable("By sex", "Sex", divide(all, bySex)), r.subgroupTable("By age", "Years", divide(all, byAge))}
}

// spread returns the mean and standard deviation of the values that are known.
func spread[T any](f format, items []T, value func(T) float64) cell {
	var known []float64
	for _, item := range items {
		if v := value(item); !math.IsNaN(v) {
			known = append(known, v)
		}
	}
	mean, deviation := stat.MeanStdDev(known, nil)
	if len(known) < 2 {
		return f.plain(mean)
	}
	return cell{f(mean), "(" + f(deviation) + ")"}
}
