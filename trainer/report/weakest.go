package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// A Site is one site's part of an evaluation.
type Site struct {
	Name             string
	Scans            int
	BalancedAccuracy metrics.Estimate
}

// WeakestSite returns the site of lowest balanced accuracy. It is nil unless
// at least two named sites have both groups, and they differ.
func WeakestSite(predictions []trainer.Prediction) (weakest *Site) {
	named := slices.DeleteFunc(slices.Clone(predictions), func(p trainer.Prediction) bool { return p.Site == "" })
	highest := 0.0
	for _, site := range divide(named, bySite) {
		accuracy := site.BalancedAccuracy
		if math.IsNaN(accuracy.Value) {
			continue
		}
		if highest = max(highest, accuracy.Value); weakest == nil || accuracy.Value < weakest.BalancedAccuracy.Value {
			weakest = &Site{site.name, site.Total(), accuracy}
		}
	}
	if weakest == nil || weakest.BalancedAccuracy.Value == highest {
		return nil
	}
	return weakest
}

// weakestSite is empty if there is none.
func (r Report) weakestSite() string {
	site := WeakestSite(r.Evaluation.Predictions)
	if site == nil {
		return ""
	}
	own, overall := percent.estimate(site.BalancedAccuracy), trainer.Summarise(r.Evaluation.Predictions).BalancedAccuracy.Value
	verdict := "Its interval holds the %s%% of all sites together, so the gap may be chance."
	if site.BalancedAccuracy.High < overall {
		verdict = "Its interval lies below the %s%% of all sites together, though the lowest of many sites owes something to chance."
	}
	return fmt.Sprintf("The weakest site is %s, with a balanced accuracy of %s%% %s on %s. ", wording.Printable(site.Name), own.Value, own.Interval, wording.Count(site.Scans, "scan")) +
		fmt.Sprintf(verdict, percent(overall))
}
